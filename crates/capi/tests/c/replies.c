// replies DEVICE FOLDER [BUDGET BUDGET]: prints replies to a.ct in hexadecimal, for concealment.rs
// to decrypt. The budgets are those of the sum and the product, and CKKS has none.
#include "support.h"

static void print(const char* operation, const char* form, cyclotome_ciphertext* x) {
  cyclotome_bytes saved;
  OK(cyclotome_ciphertext_save(x, CYCLOTOME_COMPRESSION_NONE, &saved));
  printf("%s.%s ", operation, form);
  for (size_t i = 0; i < saved.len; i++) printf("%02x", saved.data[i]);
  printf("\n");
  cyclotome_bytes_free(&saved);
  OK(cyclotome_free(x));
}

int main(int argc, char** argv) {
  cyclotome_device* device;
  CHECK(argc == 3 || argc == 5);
  OK(cyclotome_device_open(argv[1], &device));
  seal_case seal = open_case(device, argv[2]);
  cyclotome_public_key* key = load_public_key(seal);
  cyclotome_ciphertext *a = load_ciphertext(seal, "a.ct"), *b = load_ciphertext(seal, "b.ct");
  cyclotome_plaintext* plain = load_plaintext(seal, "p.pt");

  for (int is_product = 0; is_product < 2; is_product++) {
    const char* name = is_product ? "multiply_plain.ct" : "add_plain.ct";
    cyclotome_ciphertext *y, *reply, *pair, *lower;
    OK((is_product ? cyclotome_multiply_plain : cyclotome_add_plain)(seal.evaluator, b, plain, &y));
    print(name, "of_b", y);
    OK((is_product ? cyclotome_multiply_plain : cyclotome_add_plain)(seal.evaluator, a, plain, &y));

    OK(cyclotome_rerandomize(key, y, &reply));
    print(name, "rerandomized", reply);
    cyclotome_ciphertext* twice[] = {y, y};
    OK(cyclotome_ciphertext_stack(twice, 2, &pair));
    OK(cyclotome_rerandomize(key, pair, &reply));
    for (size_t i = 0; i < 2; i++) {
      cyclotome_ciphertext* item;
      OK(cyclotome_ciphertext_item(reply, i, &item));
      print(name, i ? "second" : "first", item);
    }
    OK(cyclotome_free(pair));
    OK(cyclotome_free(reply));

    if (argc == 3) {
      OK(cyclotome_flood_ckks(key, y, 12, 0.0625, &reply));
    } else {
      OK(cyclotome_flood(key, y, (uint32_t)atoi(argv[3 + is_product]), 20, &reply));
      OK(cyclotome_mod_switch_to_next(seal.evaluator, reply, &lower));
      print(name, "lower", lower);
    }
    print(name, "flooded", reply);
    CHECK(is_seals(y, seal, name));
    OK(cyclotome_free(y));
  }

  close_case(seal);
  const void* handles[] = {a, b, plain, key, device};
  for (size_t i = 0; i < COUNT(handles); i++) OK(cyclotome_free(handles[i]));
}
