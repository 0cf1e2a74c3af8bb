// A real-time game on loopback UDP, too fast to be the limit, for Linux. See scenarios/real_time.yaml.
//
//   cc -O2 datagram_server.c -o datagram_server
//
//   -a        answer each input with a snapshot of 10 units, which carries the input's stamp
//   -l SHARE  drop this share of the snapshots, at random
//   -d US     hold each snapshot for this many microseconds
//   -k        speak KCP. It acknowledges and never resends, so it is only for a link that loses nothing.
//
// It prints its port, and then "clients accepted received pushed" for each byte on its standard input.
// It ends when that input closes, or after LONGEST_LIFE_S.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_LIFE_S = 660, PORTS = 65536, MOST_HELD = 1 << 16, UNITS = 10, BUFFER_BYTES = 8 << 20 };
enum { JOIN = 1, INPUT = 2, SNAPSHOT = 3 };
enum { KCP_PUSH = 81, KCP_ACK = 82, KCP_WINDOW = 128 };

#pragma pack(push, 1)
typedef struct { uint8_t id; uint16_t seq; } Header;
typedef struct { Header header; float x; uint64_t stamp; } Input;
typedef struct {
  Header header;
  uint32_t tick;
  uint64_t stamp;
  uint8_t count;
  struct { uint16_t id; float x; } units[UNITS];
} Snapshot;
typedef struct { uint32_t conv; uint8_t cmd, frg; uint16_t wnd; uint32_t ts, sn, una, len; } Segment;
#pragma pack(pop)

typedef struct {
  struct sockaddr_in address;
  uint32_t tick, conv, next_sent, next_received;
} Client;

typedef struct { Client *client; int64_t due_ns; uint32_t tick; uint64_t stamp; } Held;

static struct { bool answers, kcp; double loss; int64_t delay_ns; } options;
static struct { long clients, received, pushed; } tally;
// All are on 127.0.0.1, so a port tells a client.
static Client clients[PORTS];
// All are held equally long, so this ring is in the order of their release.
static Held held[MOST_HELD];
static unsigned first_held, next_held;
static int server;

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void send_datagram(Client *client, const void *bytes, int size) {
  sendto(server, bytes, size, 0, (struct sockaddr *)&client->address, sizeof client->address);
}

static void send_frame(Client *client, const void *frame, uint32_t size) {
  if (!options.kcp) return send_datagram(client, frame, size);
  struct { Segment head; uint8_t frame[sizeof(Snapshot)]; } push = {
      {client->conv, KCP_PUSH, 0, KCP_WINDOW, now_ns() / 1000000, client->next_sent++, client->next_received, size}};
  memcpy(push.frame, frame, size);
  send_datagram(client, &push, sizeof push.head + size);
}

static void release_due_snapshots(void) {
  for (Held *each; first_held != next_held && (each = &held[first_held % MOST_HELD])->due_ns <= now_ns();) {
    Snapshot snapshot = {{SNAPSHOT, 0}, each->tick, each->stamp, UNITS};
    for (int unit = 0; unit < UNITS; unit++) snapshot.units[unit].id = unit, snapshot.units[unit].x = drand48();
    send_frame(each->client, &snapshot, sizeof snapshot);
    tally.pushed++;
    first_held++;
  }
}

static void take_frame(Client *client, const uint8_t *frame, size_t size) {
  tally.received++;
  if (size >= sizeof(Header) && frame[0] == JOIN) send_frame(client, frame, sizeof(Header));
  if (size != sizeof(Input) || frame[0] != INPUT || !options.answers) return;
  uint32_t tick = client->tick++;
  if (drand48() >= options.loss && next_held - first_held < MOST_HELD)
    held[next_held++ % MOST_HELD] = (Held){client, now_ns() + options.delay_ns, tick, ((Input *)frame)->stamp};
}

static void take_segments(Client *client, const uint8_t *bytes, size_t size) {
  for (Segment *each; size >= sizeof *each && (each = (Segment *)bytes)->len <= size - sizeof *each;) {
    if (each->cmd == KCP_PUSH && each->sn <= client->next_received) {
      bool is_new = each->sn == client->next_received;
      client->conv = each->conv;
      client->next_received += is_new;
      Segment ack = {each->conv, KCP_ACK, 0, KCP_WINDOW, each->ts, each->sn, client->next_received, 0};
      send_datagram(client, &ack, sizeof ack);
      if (is_new) take_frame(client, bytes + sizeof *each, each->len);
    }
    bytes += sizeof *each + each->len;
    size -= sizeof *each + each->len;
  }
}

static void take_datagrams(void) {
  uint8_t bytes[2048];
  struct sockaddr_in from;
  socklen_t from_size = sizeof from;
  for (int size; (size = recvfrom(server, bytes, sizeof bytes, 0, (struct sockaddr *)&from, &from_size)) >= 0;) {
    Client *client = &clients[from.sin_port];
    tally.clients += !client->address.sin_port;
    client->address = from;
    (options.kcp ? take_segments : take_frame)(client, bytes, size);
    release_due_snapshots();
  }
}

static void listen_on_loopback(void) {
  server = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  int room = BUFFER_BYTES;
  if (setsockopt(server, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof room))
    setsockopt(server, SOL_SOCKET, SO_RCVBUF, &room, sizeof room);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  if (bind(server, (struct sockaddr *)&address, size)) perror("bind"), exit(1);
  getsockname(server, (struct sockaddr *)&address, &size);
  printf("%d\n", ntohs(address.sin_port));
  fflush(stdout);
}

int main(int count, char **words) {
  alarm(LONGEST_LIFE_S);
  for (int letter; (letter = getopt(count, words, "al:d:k")) != -1;) {
    switch (letter) {
      case 'a': options.answers = true; break;
      case 'l': options.loss = atof(optarg); break;
      case 'd': options.delay_ns = atoll(optarg) * 1000; break;
      case 'k': options.kcp = true; break;
      default: exit(2);
    }
  }
  listen_on_loopback();
  for (;;) {
    struct pollfd watched[] = {{server, POLLIN}, {STDIN_FILENO, POLLIN}};
    int64_t wait_ns = first_held == next_held ? 500000000 : held[first_held % MOST_HELD].due_ns - now_ns();
    struct timespec wait = {0, wait_ns > 0 ? wait_ns : 0};
    ppoll(watched, 2, &wait, NULL);
    if (watched[0].revents) take_datagrams();
    release_due_snapshots();
    if (watched[1].revents) {
      char question;
      if (read(STDIN_FILENO, &question, 1) != 1) return 0;
      printf("%ld %ld %ld %ld\n", tally.clients, tally.clients, tally.received, tally.pushed);
      fflush(stdout);
    }
  }
}
