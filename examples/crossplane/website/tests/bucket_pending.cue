@if(bucket_pending)

// The bucket has an ARN but is not ready, so the policy waits.
package tests

import "example.com/website/fixtures"

#request: observed: {
	composite: resource: fixtures.site
	resources: bucket: resource: fixtures.bucket & fixtures.withArn & fixtures.unready
}

response: desired: resources: bucket: resource: fixtures.bucket
