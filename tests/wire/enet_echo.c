/* An echo on libenet, on loopback. A packet goes back on its channel, delivered as it came. */
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 2 || enet_initialize()) return 2;
    ENetAddress address = {.port = atoi(argv[1])};
    enet_address_set_host_ip(&address, "127.0.0.1");
    ENetHost *host = enet_host_create(&address, 1024, 2, 0, 0);
    if (!host) return 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (ENetEvent event;;) {
        if (enet_host_service(host, &event, 5) <= 0) continue;
        if (event.type == ENET_EVENT_TYPE_CONNECT) printf("connect %u\n", event.data);
        else if (event.type == ENET_EVENT_TYPE_DISCONNECT) puts("disconnect");
        else if (enet_peer_send(event.peer, event.channelID, event.packet)) enet_packet_destroy(event.packet);
    }
}
