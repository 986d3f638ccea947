// fork DEVICE FOLDER: on the CPU, whatever DEVICE is, a child and a grandchild work with the
// handles that they inherit and with new ones, and have randomness of their own.
#define _POSIX_C_SOURCE 200809L
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

// So many words are shared among threads.
enum { WORDS = 1 << 16, ITEMS = 32 };

typedef struct {
  cyclotome_device* device;
  cyclotome_ntt* plan;
  seal_case seal;
  cyclotome_public_key* key;
  cyclotome_ciphertext* a;
} handles;

static handles open_all(const char* folder) {
  handles all;
  OK(cyclotome_device_open("cpu", &all.device));
  OK(cyclotome_ntt_create(all.device, 4, 17, 2, &all.plan));
  all.seal = open_case(all.device, folder);
  all.key = load_public_key(all.seal), all.a = load_ciphertext(all.seal, "a.ct");
  return all;
}

static void close_all(handles all) {
  close_case(all.seal);
  const void* rest[] = {all.device, all.plan, all.key, all.a};
  for (size_t i = 0; i < COUNT(rest); i++) OK(cyclotome_free(rest[i]));
}

static void work(handles all) {
  static uint64_t words[WORDS];
  const uint64_t values[] = {15, 11, 13, 16};
  for (size_t i = 0; i < WORDS; i++) words[i] = i % 4 + 1;
  OK(cyclotome_ntt_forward(all.plan, words, WORDS));
  for (size_t i = 0; i < WORDS; i++) CHECK(words[i] == values[i % 4]);

  cyclotome_ciphertext *parts[ITEMS], *batch, *rotated, *last;
  for (size_t i = 0; i < ITEMS; i++) parts[i] = all.a;
  OK(cyclotome_ciphertext_stack(parts, ITEMS, &batch));
  OK(cyclotome_rotate_rows(all.seal.evaluator, batch, 1, &rotated));
  OK(cyclotome_ciphertext_item(rotated, ITEMS - 1, &last));
  CHECK(is_seals(last, all.seal, "rotate_1.ct"));
  const void* made[] = {batch, rotated, last};
  for (size_t i = 0; i < COUNT(made); i++) OK(cyclotome_free(made[i]));
}

static uint64_t rerandomized_word(handles all) {
  cyclotome_ciphertext* reply;
  cyclotome_bytes saved;
  uint64_t word;
  OK(cyclotome_rerandomize(all.key, all.a, &reply));
  OK(cyclotome_ciphertext_save(reply, CYCLOTOME_COMPRESSION_NONE, &saved));
  memcpy(&word, saved.data + saved.len / 2, sizeof word);
  cyclotome_bytes_free(&saved);
  OK(cyclotome_free(reply));
  return word;
}

static void work_and_fork(handles all, int generations) {
  work(all);
  if (!generations) return;
  int ends[2], status;
  // A generator that this started would be copied into the child.
  uint64_t word = rerandomized_word(all), childs;
  CHECK(pipe(ends) == 0);
  pid_t child = fork();
  CHECK(child >= 0);
  word = rerandomized_word(all);
  if (child == 0) {
    alarm(120);
    CHECK(write(ends[1], &word, sizeof word) == sizeof word);
    handles own = open_all(all.seal.folder);
    work(own);
    close_all(own);
    work_and_fork(all, generations - 1);
    close_all(all);
    // At an exit, valgrind would count what the parent's threads held as leaked.
    CHECK(execlp("true", "true", (char*)NULL) != -1);
  }
  CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
  CHECK(read(ends[0], &childs, sizeof childs) == sizeof childs && childs != word);
  close(ends[0]), close(ends[1]);
  work(all);
}

int main(int argc, char** argv) {
  CHECK(argc == 3);
  handles all = open_all(argv[2]);
  work_and_fork(all, 2);
  close_all(all);
}
