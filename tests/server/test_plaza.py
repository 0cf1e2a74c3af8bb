"""The plaza's inputs and snapshots."""

from tests.server.harness import frame


def walker(server):
    client = server.login()
    client.id = client.ok("plaza.enter")["id"]
    return client


def place(snapshot, number):
    return next(((each["x"], each["y"]) for each in snapshot["players"] if each["id"] == number), None)


def snapshot_where(client, holds):
    return next(each for _ in range(1000) if holds(each := client.expect("plaza.snapshot")))


def test_an_input_gets_no_reply_and_its_stamp_comes_back_once_to_its_sender(server):
    mover, watcher = walker(server), walker(server)
    mover.socket.sendall(frame({"op": "plaza.move", "x": 1.5, "y": 2, "stamp": 2**60}))
    moved = snapshot_where(mover, lambda each: place(each, mover.id) == (1.5, 2))
    after = mover.expect("plaza.snapshot")
    assert (moved["stamp"], after["tick"], "stamp" in after) == (2**60, moved["tick"] + 1, False)
    assert {push["op"] for push in mover.pushes} == {"plaza.snapshot"}
    assert "stamp" not in snapshot_where(watcher, lambda each: place(each, mover.id) == (1.5, 2))
    mover.close()
    snapshot_where(watcher, lambda each: place(each, mover.id) is None)
    watcher.ok("plaza.leave")


def test_a_refused_input_is_answered(server):
    client = server.login()
    client.socket.sendall(frame({"op": "plaza.move", "x": 1, "y": 1}))
    assert client.read() == {"op": "plaza.move", "err": "not_in_plaza"}
    assert client.refusal("plaza.leave") == "not_in_plaza"
    client.ok("plaza.enter")
    assert client.refusal("plaza.move", x=101, y=0) == "bad_request"
    client.ok("plaza.leave")


def test_a_room_holds_eight(server):
    walkers = [walker(server) for _ in range(9)]
    assert [each.id for each in walkers] == [*range(8), 0]
    assert len(walkers[8].expect("plaza.snapshot")["players"]) == 1
    for each in walkers:
        each.ok("plaza.leave")
