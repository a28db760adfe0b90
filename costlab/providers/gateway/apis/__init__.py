"""The APIs that the gateway speaks. Each is one module, and is listed here."""

from costlab.providers.gateway.apis.api import Api
from costlab.providers.gateway.apis.chat import Chat
from costlab.providers.gateway.apis.messages import Messages
from costlab.providers.gateway.apis.responses import Responses

BY_PATH: dict[str, Api] = {
    api.base_path + api.path: api for api in (Messages(), Chat(), Responses())
}
BY_PROVIDER = {api.provider: api for api in BY_PATH.values()}
"""Any one of its APIs, for what they have in common."""
