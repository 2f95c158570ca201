// A bucket, and once that is ready, a policy that allows reading it. The policy needs the bucket's ARN.
package website

import (
	"encoding/json"
	"list"
)

#request: {...}

_site: #request.observed.composite.resource
_observed: *#request.observed.resources | {}

_ready: {
	for name in ["bucket", "policy"] {
		let conditions = *_observed[name].resource.status.conditions | []
		(name): list.Contains([for condition in conditions if condition.type == "Ready" {condition.status}], "True")
	}
}

response: desired: {
	resources: bucket: {
		resource: {
			apiVersion: "s3.aws.upbound.io/v1beta1"
			kind:       "Bucket"
			spec: forProvider: region: _site.spec.region
		}
		if _ready.bucket {ready: "READY_TRUE"}
	}

	if _ready.bucket {
		let arn = _observed.bucket.resource.status.atProvider.arn
		composite: resource: status: bucketArn: arn
		resources: policy: resource: spec: forProvider: policy: json.Marshal({
			Version: "2012-10-17"
			Statement: [{Effect: "Allow", Action: "s3:GetObject", Resource: "\(arn)/*"}]
		})
	}

	// Crossplane deletes what is no longer desired. So while the bucket is unready, or gone, the policy stays as it is.
	if !_ready.bucket && _observed.policy != _|_ {
		resources: policy: resource: spec: forProvider: policy: _observed.policy.resource.spec.forProvider.policy
		if _site.status.bucketArn != _|_ {composite: resource: status: bucketArn: _site.status.bucketArn}
	}

	if _ready.bucket || _observed.policy != _|_ {
		resources: policy: {
			resource: {
				apiVersion: "iam.aws.upbound.io/v1beta1"
				kind:       "Policy"
			}
			if _ready.policy {ready: "READY_TRUE"}
		}
	}
}
