"""Options for reaching a cluster."""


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
