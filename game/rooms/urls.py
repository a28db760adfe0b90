from django.urls import include, path

from game.rooms.live import endpoints
from game.rooms.views import door, hosting, phone, presenting, spending, workshop

player_patterns = [
    path("", door.room, name="room"),
    path("vote/", phone.vote, name="vote"),
    path("exhibits/<slug:layer>/", phone.exhibits, name="room-exhibits"),
    path("alone/", door.carry_on_alone, name="carry-on-alone"),
]

host_patterns = [
    path("", hosting.overview, name="host-room"),
    path("change/", hosting.change, name="change-room"),
    path("clone/", hosting.clone, name="clone-room"),
    path("delete/", hosting.delete, name="delete-room"),
    path("grant/", spending.grant, name="grant-live"),
    path("preflight/", hosting.preflight, name="preflight"),
    path("results.csv", hosting.export, name="export"),
    path("pack/", hosting.pack, name="pack"),
    path("stage/", presenting.stage, name="stage"),
    path("console/", presenting.console, name="console"),
    path("present/", presenting.control, name="present"),
    path("board/", workshop.board, name="board"),
    path("facilitate/", workshop.control, name="facilitate"),
    path("debrief/", workshop.debrief, name="debrief"),
    path("teams/<int:team_id>/", workshop.team, name="team"),
    path("seats/<int:seat_id>/", workshop.change_seat, name="change-seat"),
]

urlpatterns = [
    path("r/<slug:key>/", include(player_patterns)),
    path("join/", door.enter_code, name="join"),
    path("host/", hosting.rooms, name="host"),
    path("host/live/", spending.overview, name="host-live"),
    path("host/live/trials/", spending.begin_trial, name="begin-real-trial"),
    path("host/live/trials/<uuid:trial_id>/", spending.trial, name="real-trial"),
    path("host/link/<slug:secret>/", hosting.become_host, name="host-link"),
    path("host/share/<slug:secret>/", hosting.become_room_host, name="room-host-link"),
    path("host/rooms/<slug:key>/", include(host_patterns)),
]

LIVE = "live/<slug:key>/<slug:screen>/"
websocket_urlpatterns = [path(LIVE, endpoints.socket)]  # type: ignore[arg-type]
waiting_urlpatterns = [path(LIVE, endpoints.wait)]  # type: ignore[arg-type]
