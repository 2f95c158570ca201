@if(bucket_ready)

// The bucket is ready, so the policy is added.
package tests

import "example.com/website/fixtures"

#request: observed: {
	composite: resource: fixtures.site
	resources: bucket: resource: fixtures.bucket & fixtures.withArn & fixtures.ready
}

response: desired: {
	composite: resource: status: bucketArn: fixtures.arn
	resources: bucket: {resource: fixtures.bucket, ready: "READY_TRUE"}
	resources: policy: resource: fixtures.policy
}
