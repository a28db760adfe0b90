from django.urls import path, re_path

from shopbot.journey.consumer import JourneyConsumer
from shopbot.journey.views import journey
from shopbot.views import chat, glossary

urlpatterns = [
    path("chat/", chat.chat, name="chat"),
    path("chat/ask/", chat.ask, name="ask"),
    path("chat/<uuid:conversation_id>/", chat.chat, name="chat"),
    path("chat/turns/<uuid:turn_id>/", chat.turn, name="turn"),
    path("journey/<slug:kind>/<path:reference>/", journey, name="journey"),
    path("glossary/", glossary.glossary, name="glossary"),
]

# The last route lets the consumer refuse an unknown address, where Channels would raise an error.
websocket_urlpatterns = [
    path("journey/<slug:kind>/<path:reference>/", JourneyConsumer.as_asgi()),
    re_path("", JourneyConsumer.as_asgi(), {"kind": "", "reference": ""}),
]
