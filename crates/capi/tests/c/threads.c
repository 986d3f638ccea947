// threads DEVICE FOLDER: threads share handles, keep their own messages, and survive a handle that
// is freed while they use it.
#include <pthread.h>

#include "support.h"

enum { THREADS = 6, ROUNDS = 20 };

static seal_case seal;
static cyclotome_ciphertext *a, *b, *doomed;
static cyclotome_ntt* plan;

static void* work(void* argument) {
  size_t thread = *(size_t*)argument;
  cyclotome_evaluator* own = NULL;
  if (thread % 2) OK(cyclotome_evaluator_clone(seal.evaluator, &own));
  const cyclotome_evaluator* evaluator = own ? own : seal.evaluator;
  char message[32];
  snprintf(message, sizeof message, "item %zu ", thread + 1);

  for (int round = 0; round < ROUNDS; round++) {
    cyclotome_ciphertext* result;
    CHECK(cyclotome_ciphertext_item(a, thread + 1, &result) == CYCLOTOME_INVALID_ARGUMENT);
    OK(cyclotome_multiply_relinearize(evaluator, a, b, &result));
    CHECK(is_seals(result, seal, "relinearize.ct") && strstr(cyclotome_last_error(), message));
    OK(cyclotome_free(result));

    uint64_t words[] = {1, 2, 3, 4}, values[] = {15, 11, 13, 16};
    OK(cyclotome_ntt_forward(plan, words, 4));
    CHECK(!memcmp(words, values, sizeof words));

    if (thread == 0 && round == ROUNDS / 2) OK(cyclotome_free(doomed));
    cyclotome_status status = cyclotome_square(evaluator, doomed, &result);
    CHECK(result ? is_seals(result, seal, "square.ct") : status == CYCLOTOME_INVALID_ARGUMENT);
    OK(cyclotome_free(result));
  }
  OK(cyclotome_free(own));
  return NULL;
}

int main(int argc, char** argv) {
  cyclotome_device* device;
  CHECK(argc == 3);
  OK(cyclotome_device_open(argv[1], &device));
  OK(cyclotome_ntt_create(device, 4, 17, 2, &plan));
  seal = open_case(device, argv[2]);
  a = load_ciphertext(seal, "a.ct"), b = load_ciphertext(seal, "b.ct");
  doomed = load_ciphertext(seal, "a.ct");

  pthread_t threads[THREADS];
  size_t numbers[THREADS];
  for (size_t i = 0; i < THREADS; i++) {
    numbers[i] = i;
    CHECK(pthread_create(&threads[i], NULL, work, &numbers[i]) == 0);
  }
  for (size_t i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  CHECK(!strcmp(cyclotome_last_error(), ""));

  close_case(seal);
  const void* handles[] = {a, b, plan, device};
  for (size_t i = 0; i < COUNT(handles); i++) OK(cyclotome_free(handles[i]));
}
