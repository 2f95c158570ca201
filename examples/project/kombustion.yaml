# In this folder: kombustion plan -e staging, and then apply.
Name: Shop
Region: eu-west-1

Plugins:
  network: { Name: ../../plugins/network }
  storage: { Name: ../../plugins/storage }

Environments:
  staging:
    Parameters: { Size: t4g.micro }
  production:
    Parameters: { Size: m7g.large }

Stacks:
  network: { Template: stacks/network.yaml }
  app:
    Template: stacks/app.yaml
    Parameters:
      Vpc: !Output network.VpcId
      Subnet: !Output network.SubnetId

Playbooks:
  web:
    Playbook: site.yml
    Hosts: { web: !Output app.Addresses }
    Vars: { queue: !Output app.QueueUrl, root: /srv/shop }
