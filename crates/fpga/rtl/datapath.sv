// From the beats that are read to those that are written.
//
// Two beats that are read in turn, from a row's halves or from two operands, are regrouped so that
// each holds four words of both. The results of an inverse or a product are regrouped back.
//
// Nothing here can stall. Once `pause` has stopped the input, at most the beats that are in the
// multipliers and adders come out: fewer than 320.
module datapath
  import ntt_pkg::*;
(
    input  logic                 clk,
    input  logic                 clear,
    input  logic                 pause,
    input  logic                 inverse,
    input  logic                 pointwise,
    input  modulus_t             modulus,
    input  word_t                scale,
    input  logic [3:0]           first_layer,
    input  logic [LOG_BEATS-1:0] last_beat,
    input  twiddles_t            twiddles,
    input  logic                 in_valid,
    input  beat_t                in,
    output logic                 out_valid,
    output beat_t                out
);
  logic paired_valid, scaled_valid, transformed_valid, parted_valid;
  beat_t paired, scaled, transformed, parted;

  commutator #(0) pairing (
      .clk, .clear, .pause, .in_valid, .in, .out_valid(paired_valid), .out(paired)
  );
  products multipliers (
      .clk, .clear, .pointwise, .modulus, .scale,
      .in_valid(inverse ? in_valid : paired_valid), .in(inverse ? in : paired),
      .out_valid(scaled_valid), .out(scaled)
  );
  transform layers (
      .clk, .clear, .pause, .inverse, .modulus, .first_layer, .last_beat, .twiddles,
      .in_valid(scaled_valid && !pointwise), .in(scaled),
      .out_valid(transformed_valid), .out(transformed)
  );
  commutator #(0) parting (
      .clk, .clear, .pause, .in_valid(pointwise ? scaled_valid : transformed_valid),
      .in({pointwise ? scaled[7:4] : transformed[7:4], transformed[3:0]}),
      .out_valid(parted_valid), .out(parted)
  );

  // Products fill only high halves, which `parting` gathers in every second beat.
  logic is_second;
  always_ff @(posedge clk) is_second <= !clear && (is_second ^ parted_valid);
  assign out_valid = pointwise ? parted_valid && is_second
                   : inverse ? parted_valid : transformed_valid;
  assign out = inverse || pointwise ? parted : transformed;
endmodule
