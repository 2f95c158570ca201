@if(policy_ready)

// Both are ready, and so the website is.
package tests

import "example.com/website/fixtures"

#request: observed: {
	composite: resource: fixtures.site
	resources: bucket: resource: fixtures.bucket & fixtures.withArn & fixtures.ready
	resources: policy: resource: fixtures.policy & fixtures.ready
}

response: desired: {
	composite: resource: status: bucketArn: fixtures.arn
	resources: bucket: {resource: fixtures.bucket, ready: "READY_TRUE"}
	resources: policy: {resource: fixtures.policy, ready: "READY_TRUE"}
}
