// The least that a stream can cost: players on loopback UDP, each with a socket, who send 20 inputs a second.
//
//   cc -O2 stream_client.c -o stream_client && ./stream_client PORT PLAYERS
//
// Each millisecond of the period has its share of the players, as with robots that came in one by one.
#include <arpa/inet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_LIFE_S = 660, PERIOD_MS = 50, INPUT = 2 };

#pragma pack(push, 1)
typedef struct { uint8_t id; uint16_t seq; float x; uint64_t stamp; } Input;
#pragma pack(pop)

int main(int count, char **words) {
  if (count != 3) return 2;
  alarm(LONGEST_LIFE_S);
  int players = atoi(words[2]), *sockets = calloc(players, sizeof *sockets);
  struct sockaddr_in server = {AF_INET, htons(atoi(words[1])), {htonl(INADDR_LOOPBACK)}};
  for (int each = 0; each < players; each++) {
    sockets[each] = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    if (connect(sockets[each], (struct sockaddr *)&server, sizeof server)) return perror("connect"), 1;
  }
  int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  timerfd_settime(timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
  for (uint64_t tick = 0, due; read(timer, &due, sizeof due) == sizeof due;) {
    for (; due; due--, tick++) {
      for (int each = tick % PERIOD_MS; each < players; each += PERIOD_MS) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        Input input = {INPUT, tick / PERIOD_MS, 1.5, now.tv_sec * 1000000ULL + now.tv_nsec / 1000};
        send(sockets[each], &input, sizeof input, 0);
      }
    }
  }
  return 1;
}
