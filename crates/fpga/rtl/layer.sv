// One layer of the transform: four butterflies and their twiddles.
//
// The inverse of a node's twiddle is minus the twiddle of its mirror, the node as far from the
// layer's other end. So the inverse transform reads a negacyclic table backwards.
module layer
  import ntt_pkg::*;
#(
    parameter int LAYER = 0  // Counted in a row of the largest length.
) (
    input  logic                 clk,
    input  logic                 clear,
    input  logic                 inverse,
    input  modulus_t             modulus,
    input  logic [LOG_BEATS-1:0] last_beat,    // n / 8 - 1.
    input  twiddles_t            twiddles,
    input  logic                 in_valid,
    input  beat_t                forward_in,
    input  beat_t                inverse_in,
    output logic                 out_valid,
    output beat_t                forward_out,
    output beat_t                inverse_out
);
  // The last three layers have seven eighths of the twiddles, so they store each only once.
  localparam logic IS_IN_BEAT = LAYER >= LOG_BEATS;
  localparam int TWIDDLE_WORDS = IS_IN_BEAT ? 1 : 4;
  localparam int NODES = IS_IN_BEAT ? 1 << (LAYER - LOG_BEATS) : 1;  // In a beat.
  localparam int DISTANCE = 4 / NODES;
  localparam int TABLE_LAYER = IS_IN_BEAT ? LOG_BEATS : LAYER;
  localparam int LOG_DEPTH = LAYER == 0 ? 1 : TABLE_LAYER;

  delay #(1, (IS_IN_BEAT ? WORD_LATENCY : LIMB_LATENCY) + 2) valid_line (
      .clk, .clear, .in(in_valid), .out(out_valid)
  );

  logic after_adders;
  logic [LOG_BEATS-1:0] beats;
  logic [LOG_BEATS:0] position;
  logic [LOG_DEPTH-1:0] index;
  delay #(1, 2) adder_line (.clk, .clear, .in(in_valid), .out(after_adders));
  always_ff @(posedge clk) begin
    if (clear) beats <= '0;
    else if (inverse ? after_adders : in_valid) beats <= beats + 1'b1;
  end
  assign position = {1'b0, (inverse ? ~beats : beats) & last_beat};
  assign index = position[LOG_BEATS-TABLE_LAYER+:LOG_DEPTH];

  word_t [NODES*TWIDDLE_WORDS-1:0] w;
  for (genvar i = 0; i < NODES * TWIDDLE_WORDS; i++) begin : g_word
    logic [LOG_DEPTH-1:0] read_address;
    delay #(LOG_DEPTH, i % TWIDDLE_WORDS) skew (.clk, .clear(1'b0), .in(index), .out(read_address));
    ram #(62, LOG_DEPTH) table_words (
        .clk,
        .write(twiddles.valid && twiddles.layer == 4'(TABLE_LAYER)),
        .write_address(twiddles.index[LOG_DEPTH-1:0]),
        .write_data(twiddles.beat[IS_IN_BEAT ? NODES + i : i]),
        .read(1'b1), .read_address, .read_data(w[i])
    );
  end

  for (genvar j = 0; j < 4; j++) begin : g_butterfly
    localparam int NODE = j / DISTANCE;
    localparam int LANE = 2 * DISTANCE * NODE + j % DISTANCE;
    localparam int MIRROR_LANE = 2 * DISTANCE * (NODES - 1 - NODE) + j % DISTANCE;
    butterfly #(TWIDDLE_WORDS) unit (
        .clk, .inverse, .modulus, .w(w[NODE*TWIDDLE_WORDS+:TWIDDLE_WORDS]),
        .forward_u(forward_in[LANE]), .forward_v(forward_in[LANE+DISTANCE]),
        .sum(forward_out[LANE]), .difference(forward_out[LANE+DISTANCE]),
        .inverse_u(inverse_in[MIRROR_LANE]), .inverse_v(inverse_in[MIRROR_LANE+DISTANCE]),
        .waited(inverse_out[MIRROR_LANE]), .product(inverse_out[MIRROR_LANE+DISTANCE])
    );
  end

  logic unused;
  assign unused = ^{twiddles, position};
endmodule
