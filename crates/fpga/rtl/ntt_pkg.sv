// Sizes and types that all modules share.
//
// Between modules, `valid` runs LEAD cycles ahead of its beat. That is the time a RAM takes, so
// twiddles and delayed words arrive just when the beat does.
package ntt_pkg;
  localparam int LEAD = 2;

  localparam int SMALLEST_LOG_N = 10;
  localparam int LAYERS = 18;
  // A row has n / 8 beats. The layers before this one pair words of different beats, and it and
  // the two after it pair words within one.
  localparam int LOG_BEATS = LAYERS - 3;

  localparam int PORTS = 4;
  localparam int LOG_BURST = 5;  // In beats.
  localparam int LOG_BURST_BYTES = LOG_BURST + 4;

  localparam int LIMB_LATENCY = 12;
  localparam int WORD_LATENCY = 15;

  typedef logic [61:0] word_t;
  typedef word_t [1:0] pair_t;  // One port's share of a beat.
  typedef word_t [3:0] half_t;
  typedef word_t [7:0] beat_t;

  typedef struct packed {
    word_t q;  // Odd.
    logic [17:0] minus_inverse;  // -1 / q mod 2^18.
    word_t fold;  // 2^-17 mod q, in (-q/2, q/2).
  } modulus_t;

  // A beat of the table, on its way to the layer that keeps it. `valid` is not ahead here.
  typedef struct packed {
    logic valid;
    logic [3:0] layer;
    logic [LOG_BEATS-1:0] index;
    beat_t beat;
  } twiddles_t;

  // The bursts of one run, on each port. Offsets count bursts.
  typedef struct packed {
    logic [31:0] rows;
    logic [31:0] offset;
    logic [31:0] stride;
    logic [10:0] last;  // The bursts in a row, less one.
    logic by_halves;  // Bursts come from the two halves of a row in turn.
    logic by_operands;  // Bursts come from the data and from the operand in turn.
    logic from_operand;
  } walk_t;

  // The multipliers cut a word into columns of 26, 26 and 10 bits.
  function automatic logic [26:0] column_of(input word_t word, input int column,
                                            input logic is_signed);
    column_of = column == 0 ? 27'(word[25:0])
              : column == 1 ? 27'(word[51:26]) : {{17{is_signed && word[61]}}, word[61:52]};
  endfunction

  // Zero in all, spread over the columns so that the lowest is large enough for `montgomery`.
  function automatic logic [47:0] bias(input int column);
    bias = column == 0 ? 48'd1 << 44 : column == 1 ? -(48'd1 << 18) : 48'd0;
  endfunction

  // Where a ring keeps its beat number `count`. In a group of two bursts that are `interleaved`,
  // the pipeline's beats belong to each in turn.
  function automatic logic [LOG_BURST:0] place_in_group(input logic [LOG_BURST:0] count,
                                                        input logic interleaved);
    place_in_group = interleaved ? {count[0], count[LOG_BURST:1]} : count;
  endfunction
endpackage
