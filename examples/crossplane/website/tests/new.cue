@if(new)

// Nothing exists yet, so only the bucket is asked for.
package tests

import "example.com/website/fixtures"

#request: observed: composite: resource: fixtures.site

response: desired: resources: bucket: resource: fixtures.bucket
