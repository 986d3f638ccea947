// The layers of a transform, with a commutator between each two that pair words of different beats.
//
// Forward, a beat enters with four words from each half of a row, and leaves with eight neighbours
// in bit-reversed order. The inverse runs through the same layers backwards, and does not divide by
// n. A shorter row skips the first layers.
module transform
  import ntt_pkg::*;
(
    input  logic                 clk,
    input  logic                 clear,
    input  logic                 pause,
    input  logic                 inverse,
    input  modulus_t             modulus,
    input  logic [3:0]           first_layer,  // LAYERS - log2 n.
    input  logic [LOG_BEATS-1:0] last_beat,
    input  twiddles_t            twiddles,
    input  logic                 in_valid,
    input  beat_t                in,
    output logic                 out_valid,
    output beat_t                out
);
  localparam int ENTRIES = LAYERS - SMALLEST_LOG_N + 1;

  for (genvar i = 0; i < LAYERS; i++) begin : g_layer
    logic is_first, forward_valid, inverse_valid, done;
    beat_t forward_in, inverse_in, forward_out, inverse_out;
    assign is_first = i < ENTRIES && first_layer == 4'(i);

    layer #(i) unit (
        .clk, .clear, .inverse, .modulus, .last_beat, .twiddles,
        .in_valid(inverse ? inverse_valid : forward_valid), .forward_in, .inverse_in,
        .out_valid(done), .forward_out, .inverse_out
    );

    // What lies between this layer and the one before.
    if (i == 0) begin : g_entry
      assign forward_valid = is_first && in_valid;
      assign forward_in = in;
    end else if (i <= LOG_BEATS) begin : g_commutator
      logic valid;
      beat_t beat;
      commutator #(LOG_BEATS - i) unit (
          .clk, .clear, .pause,
          .in_valid(inverse ? done && !is_first : g_layer[i-1].done),
          .in(inverse ? inverse_out : g_layer[i-1].forward_out),
          .out_valid(valid), .out(beat)
      );
      assign forward_valid = is_first ? in_valid : valid;
      assign forward_in = is_first ? in : beat;
    end else begin : g_wire
      assign forward_valid = g_layer[i-1].done;
      assign forward_in = g_layer[i-1].forward_out;
    end

    if (i == LAYERS - 1) begin : g_last
      assign inverse_valid = in_valid;
      assign inverse_in = in;
    end else if (i >= LOG_BEATS) begin : g_from_layer
      assign inverse_valid = g_layer[i+1].done;
      assign inverse_in = g_layer[i+1].inverse_out;
    end else begin : g_from_commutator
      assign inverse_valid = g_layer[i+1].g_commutator.valid;
      assign inverse_in = g_layer[i+1].g_commutator.beat;
    end

    // The inverse's result, if the row's first layer is this one or an earlier one.
    logic exit_valid;
    beat_t exit;
    if (i == 0) begin : g_first_exit
      assign exit_valid = done;
      assign exit = inverse_out;
    end else begin : g_exit
      assign exit_valid = is_first ? done : g_layer[i-1].exit_valid;
      assign exit = is_first ? inverse_out : g_layer[i-1].exit;
    end
  end

  always_ff @(posedge clk) begin
    out_valid <= !clear && (inverse ? g_layer[LAYERS-1].exit_valid : g_layer[LAYERS-1].done);
    out <= inverse ? g_layer[LAYERS-1].exit : g_layer[LAYERS-1].forward_out;
  end
endmodule
