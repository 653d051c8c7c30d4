"""Options for reaching a cluster, and others that its modules share."""


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The path of a kubeconfig, or its content as a dictionary.
      - Without it and O(host), E(KUBECONFIG) is used, else the pod's service account, else C(~/.kube/config).
    type: raw
  context:
    description: A context of the kubeconfig.
    type: str
  host:
    description: The URL of the API.
    type: str
  api_key:
    description: A bearer token.
    type: str
  username:
    description: The user for HTTP basic authentication.
    type: str
  password:
    description: The password for HTTP basic authentication.
    type: str
  validate_certs:
    description: Whether to check the API's certificate.
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description: The certificate of the authority that signed the API's.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: A client certificate.
    type: path
    aliases: [cert_file]
  client_key:
    description: The key of the client certificate.
    type: path
    aliases: [key_file]
  proxy:
    description: The URL of an HTTP proxy.
    type: str
  no_proxy:
    description: Hosts that are reached without the proxy, separated by commas.
    type: str
  persist_config:
    description: Whether to save a refreshed token in the kubeconfig.
    type: bool
  impersonate_user:
    description: A user to act as.
    type: str
notes:
  - The options for reaching a cluster are those of C(kubernetes.core). Each can come from the environment, as
    E(K8S_AUTH_KUBECONFIG), E(K8S_AUTH_HOST), E(K8S_AUTH_API_KEY) and so on.
requirements:
  - kubernetes >= 30
"""

    EXPECTED = r"""
options:
  expected_resources:
    description:
      - What nodes must offer. Either a map from resource name to count, for every GPU node, or a list of entries with
        C(labels) and such a map as C(resources). A later entry overrides an earlier one.
      - A count of 0 says not to expect a resource. C(nvidia.com/gpu) counts cards, however they are shared.
      - Other resources are expected as the operators' policies say, else as on like nodes.
    type: raw
    default: []
"""

    ACCEPT = r"""
options:
  accept:
    description:
      - Risks to take.
      - V(nic_driver_reload) lets an OFED pod start, which can cut its node off.
      - V(driver_upgrade) lets a toleration start a driver upgrade on every node of a policy.
      - V(forget_gpu_faults) lets a GPU plugin restart while it holds unhealthy GPUs back, which offers them again.
      - V(gitops_edit) lets an object be changed in the cluster although Argo CD, Flux or Helm deploys it.
    type: list
    elements: str
    choices: [nic_driver_reload, driver_upgrade, forget_gpu_faults, gitops_edit]
    default: []
"""

    TIMEOUT = r"""
options:
  timeout:
    description: Seconds to wait for the resources to come back.
    type: int
    default: 300
"""

    ACCELERATORS = r"""
options:
  accelerators:
    description:
      - The GPU type of a MachineSet, by the set's name. It settles a doubt, and replaces a label that is wrong.
    type: dict
    default: {}
"""

    LEASE = r"""
options:
  lease_namespace:
    description: Where the Lease C(gpuops-fleet) lives, which keeps racing runs within the budget.
    type: str
    default: kube-system
"""
