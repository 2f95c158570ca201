// A bucket, and once that is ready, a policy that allows reading it. The policy needs the bucket's ARN.
package website

import (
	"encoding/json"
	"list"
)

#request: {...}

let composite = #request.observed.composite.resource
let observed = *#request.observed.resources | {}

let isReady = {
	for name, entry in observed {
		let conditions = *entry.resource.status.conditions | []
		(name): list.Contains([for condition in conditions if condition.type == "Ready" {condition.status}], "True")
	}
}

// Once the policy exists it stays, or a moment of unreadiness would have Crossplane delete it.
let wantsPolicy = (*isReady.bucket | false) || observed.policy != _|_

response: desired: {
	resources: bucket: {
		resource: {
			apiVersion: "s3.aws.upbound.io/v1beta1"
			kind:       "Bucket"
			spec: forProvider: region: composite.spec.region
		}
		if *isReady.bucket | false {ready: "READY_TRUE"}
	}

	if wantsPolicy {
		let arn = observed.bucket.resource.status.atProvider.arn
		resources: policy: {
			resource: {
				apiVersion: "iam.aws.upbound.io/v1beta1"
				kind:       "Policy"
				spec: forProvider: policy: json.Marshal({
					Version: "2012-10-17"
					Statement: [{Effect: "Allow", Action: "s3:GetObject", Resource: "\(arn)/*"}]
				})
			}
			if *isReady.policy | false {ready: "READY_TRUE"}
		}
		"composite": resource: status: bucketArn: arn
	}
}
