// A loopback server too fast to be the limit, for Linux. It echoes every message but the one-way inputs.
//
//   cc -O2 server.c -o server -lssl -lcrypto
//
//   -w        speak WebSocket; by default, frames whose header starts with the body's length as a u32be
//   -h BYTES  the size of that header (4)
//   -t PEM    speak TLS, with this key and certificate chain
//   -p FILE   push this file's bytes, framed already, to each client that has sent a message
//   -r HZ     that many times a second (20), with the clients spread over the period
//   -d US     hold each reply for this many microseconds
//   -o FILE   write there how long each was really held, in nanoseconds, since timers are late too
//
// It prints its port, and then "clients accepted received pushed" for each byte on its standard input.
// It ends when that input closes, or after LONGEST_LIFE_S.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_LIFE_S = 660, MOST_DESCRIPTORS = 20000, MOST_EVENTS = 1024, BUFFER_BYTES = 65536 };
enum { NS_PER_US = 1000, NS_PER_MS = 1000000, NS_PER_S = 1000000000 };
enum { WS_OPCODE = 0x0F, WS_CLOSE = 8, WS_LENGTH = 0x7F, WS_LONGEST_SHORT = 125, WS_MASK_BYTES = 4 };
// What the take_* functions return in place of the number of bytes that they used.
enum { INCOMPLETE = 0, HANG_UP = -1 };

static const char ONE_WAY[] = "\"input\"";

typedef struct {
  long serial;  // 0 while closed. It tells a client from a later one with the same descriptor.
  int fd;
  bool upgraded, has_spoken;
  SSL *tls;
  uint8_t *rest;  // The start of a message that has not all come yet.
  int rest_size;
} Client;

typedef struct Held {
  struct Held *next;
  Client *client;
  long serial;
  int64_t since_ns;
  int size;
  uint8_t bytes[];
} Held;

static struct {
  bool websocket;
  int header_bytes, push_hz, push_size;
  uint8_t push[BUFFER_BYTES];
  int64_t delay_ns;
  FILE *held_log;
  SSL_CTX *tls;
} options = {.header_bytes = 4, .push_hz = 20};

static struct { long clients, accepted, received, pushed; } tally;
static Client clients[MOST_DESCRIPTORS];
static Held *first_held, *last_held;
static int poller, listener, push_timer, hold_timer, highest_fd;

static void require(bool holds, const char *what) {
  if (holds) return;
  perror(what);
  exit(1);
}

static int64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

static void set_timer(int timer, int64_t at_ns, long every_ns) {
  struct itimerspec when = {.it_value = {at_ns / NS_PER_S, at_ns % NS_PER_S}, .it_interval = {0, every_ns}};
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
}

static uint64_t expirations(int timer) {
  uint64_t count;
  return read(timer, &count, sizeof count) == sizeof count ? count : 0;
}

static int watch(int fd) {
  struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
  require(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &event) == 0, "epoll_ctl");
  return fd;
}

// Connections

static void accept_clients(void) {
  for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
    require(fd < MOST_DESCRIPTORS, "too many clients");
    clients[fd] = (Client){.serial = ++tally.accepted, .fd = watch(fd)};
    if (options.tls) {
      clients[fd].tls = SSL_new(options.tls);
      SSL_set_fd(clients[fd].tls, fd);
      SSL_set_accept_state(clients[fd].tls);
    }
    if (fd > highest_fd) highest_fd = fd;
    tally.clients++;
  }
  require(errno != EMFILE && errno != ENFILE, "accept");
}

static void hang_up(Client *client) {
  SSL_free(client->tls);
  free(client->rest);
  close(client->fd);
  *client = (Client){0};
  tally.clients--;
}

static int receive(Client *client, uint8_t *into, int room) {
  if (client->tls) {
    int size = SSL_read(client->tls, into, room);
    if (size > 0) return size;
    return SSL_get_error(client->tls, size) == SSL_ERROR_WANT_READ ? INCOMPLETE : HANG_UP;
  }
  int size = recv(client->fd, into, room, 0);
  if (size > 0) return size;
  return size < 0 && errno == EAGAIN ? INCOMPLETE : HANG_UP;
}

// Nothing is queued: a client that lets its socket fill up is dropped, and the tally shows it.
static bool transmit(Client *client, const void *bytes, int size) {
  return size == (client->tls ? SSL_write(client->tls, bytes, size) : send(client->fd, bytes, size, 0));
}

// Replies and pushes

// All are held equally long, so the queue is in the order of their release.
static void hold(Client *client, const uint8_t *bytes, int size) {
  Held *held = malloc(sizeof *held + size);
  require(held, "malloc");
  *held = (Held){.client = client, .serial = client->serial, .since_ns = now_ns(), .size = size};
  memcpy(held->bytes, bytes, size);
  if (first_held) {
    last_held->next = held;
  } else {
    first_held = held;
    set_timer(hold_timer, held->since_ns + options.delay_ns, 0);
  }
  last_held = held;
}

static void release_due_replies(void) {
  expirations(hold_timer);
  for (int64_t held_ns; first_held && (held_ns = now_ns() - first_held->since_ns) >= options.delay_ns;) {
    Held *held = first_held;
    first_held = held->next;
    if (held->client->serial == held->serial) {
      if (!transmit(held->client, held->bytes, held->size)) hang_up(held->client);
      else if (options.held_log) fprintf(options.held_log, "%lld\n", (long long)held_ns);
    }
    free(held);
  }
  if (first_held) set_timer(hold_timer, first_held->since_ns + options.delay_ns, 0);
}

static bool answer(Client *client, const uint8_t *frame, int size) {
  tally.received++;
  client->has_spoken = true;
  if (memmem(frame, size, ONE_WAY, strlen(ONE_WAY))) return true;
  if (!options.delay_ns) return transmit(client, frame, size);
  hold(client, frame, size);
  return true;
}

// Each millisecond of the period has its share of the clients. At most one period is made up for.
static void push_to_due_clients(void) {
  static int slot;
  int slots = 1000 / options.push_hz;
  uint64_t due = expirations(push_timer);
  for (int left = due < (uint64_t)slots ? (int)due : slots; left > 0; left--) {
    slot = (slot + 1) % slots;
    for (int fd = slot; fd <= highest_fd; fd += slots) {
      if (!clients[fd].has_spoken) continue;
      if (transmit(&clients[fd], options.push, options.push_size)) tally.pushed++;
      else hang_up(&clients[fd]);
    }
  }
}

// Framing

static int take_length_frame(Client *client, uint8_t *bytes, int size) {
  if (size < options.header_bytes) return INCOMPLETE;
  uint32_t length;
  memcpy(&length, bytes, sizeof length);
  if (ntohl(length) > BUFFER_BYTES / 2) return HANG_UP;
  int whole = options.header_bytes + ntohl(length);
  if (size < whole) return INCOMPLETE;
  return answer(client, bytes, whole) ? whole : HANG_UP;
}

static int take_upgrade(Client *client, uint8_t *bytes, int size) {
  static const char KEY_HEADER[] = "Sec-WebSocket-Key: ";
  uint8_t *end = memmem(bytes, size, "\r\n\r\n", 4);
  if (!end) return INCOMPLETE;
  *end = '\0';
  char *key = strcasestr((char *)bytes, KEY_HEADER);
  if (!key) return HANG_UP;

  char salted[64], response[256];
  uint8_t digest[SHA_DIGEST_LENGTH], proof[32];
  snprintf(salted, sizeof salted, "%.24s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key + strlen(KEY_HEADER));
  SHA1((uint8_t *)salted, strlen(salted), digest);
  EVP_EncodeBlock(proof, digest, sizeof digest);
  snprintf(response, sizeof response,
           "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
           "Sec-WebSocket-Accept: %s\r\n\r\n", proof);
  client->upgraded = true;
  return transmit(client, response, strlen(response)) ? end + 4 - bytes : HANG_UP;
}

// Clients send only short frames here: two bytes, the mask and at most 125 bytes of payload.
static int take_websocket_frame(Client *client, uint8_t *bytes, int size) {
  if (size < 2) return INCOMPLETE;
  int length = bytes[1] & WS_LENGTH, whole = 2 + WS_MASK_BYTES + length;
  if ((bytes[0] & WS_OPCODE) == WS_CLOSE || length > WS_LONGEST_SHORT) return HANG_UP;
  if (size < whole) return INCOMPLETE;
  uint8_t *mask = bytes + 2, *payload = mask + WS_MASK_BYTES;
  uint8_t echo[2 + WS_LONGEST_SHORT] = {bytes[0], length};
  for (int at = 0; at < length; at++) echo[2 + at] = payload[at] ^ mask[at % WS_MASK_BYTES];
  return answer(client, echo, 2 + length) ? whole : HANG_UP;
}

static int take(Client *client, uint8_t *bytes, int size) {
  if (!options.websocket) return take_length_frame(client, bytes, size);
  return client->upgraded ? take_websocket_frame(client, bytes, size) : take_upgrade(client, bytes, size);
}

// False if the client has gone or makes no sense.
static bool serve(Client *client) {
  static uint8_t inbox[BUFFER_BYTES];
  int size = client->rest_size, at = 0, used;
  if (size) memcpy(inbox, client->rest, size);
  int fresh = receive(client, inbox + size, sizeof inbox - size);
  if (fresh == HANG_UP) return false;
  size += fresh;
  while ((used = take(client, inbox + at, size - at)) > 0) at += used;
  client->rest_size = size - at;
  if (client->rest_size) {
    require((client->rest = realloc(client->rest, client->rest_size)), "realloc");
    memcpy(client->rest, inbox + at, client->rest_size);
  }
  return used != HANG_UP;
}

// Starting and reporting

static void load_certificate(const char *path) {
  options.tls = SSL_CTX_new(TLS_server_method());
  require(SSL_CTX_use_certificate_chain_file(options.tls, path) == 1, path);
  require(SSL_CTX_use_PrivateKey_file(options.tls, path, SSL_FILETYPE_PEM) == 1, path);
}

static void load_push(const char *path) {
  FILE *file = fopen(path, "rb");
  require(file, path);
  options.push_size = fread(options.push, 1, sizeof options.push, file);
  fclose(file);
}

static void read_options(int count, char **words) {
  for (int letter; (letter = getopt(count, words, "wh:t:p:r:d:o:")) != -1;) {
    switch (letter) {
      case 'w': options.websocket = true; break;
      case 'h': options.header_bytes = atoi(optarg); break;
      case 't': load_certificate(optarg); break;
      case 'p': load_push(optarg); break;
      case 'r': options.push_hz = atoi(optarg); break;
      case 'd': options.delay_ns = atoll(optarg) * NS_PER_US; break;
      case 'o': require((options.held_log = fopen(optarg, "w")), optarg); break;
      default: exit(2);
    }
  }
  errno = EINVAL;
  require(options.header_bytes >= 4 && options.header_bytes <= 64, "-h must be from 4 to 64");
  require(options.push_hz > 0 && 1000 % options.push_hz == 0, "-r must divide 1000");
}

static int listen_on_loopback(void) {
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), on = 1;
  // Clients inherit both. Closing with a reset leaves no ports in TIME_WAIT to slow the next contender.
  struct linger reset = {.l_onoff = 1, .l_linger = 0};
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t size = sizeof address;
  require(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, 4096) == 0, "listen");
  getsockname(fd, (struct sockaddr *)&address, &size);
  printf("%d\n", ntohs(address.sin_port));
  fflush(stdout);
  return fd;
}

static void report_or_end(void) {
  char question;
  if (read(STDIN_FILENO, &question, 1) != 1) exit(0);
  if (options.held_log) fflush(options.held_log);
  printf("%ld %ld %ld %ld\n", tally.clients, tally.accepted, tally.received, tally.pushed);
  fflush(stdout);
}

static void handle(int fd) {
  if (fd == listener) accept_clients();
  else if (fd == push_timer) push_to_due_clients();
  else if (fd == hold_timer) release_due_replies();
  else if (fd == STDIN_FILENO) report_or_end();
  else if (clients[fd].serial && !serve(&clients[fd])) hang_up(&clients[fd]);
}

int main(int count, char **words) {
  alarm(LONGEST_LIFE_S);
  signal(SIGPIPE, SIG_IGN);
  read_options(count, words);
  poller = epoll_create1(0);
  watch(STDIN_FILENO);
  push_timer = watch(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK));
  hold_timer = watch(timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK));
  listener = watch(listen_on_loopback());
  if (options.push_size) set_timer(push_timer, now_ns(), NS_PER_MS);
  for (;;) {
    struct epoll_event events[MOST_EVENTS];
    int ready = epoll_wait(poller, events, MOST_EVENTS, -1);
    for (int each = 0; each < ready; each++) handle(events[each].data.fd);
  }
}
