// Eight multipliers. With R = 2^69, they multiply each word by scale / R.
//
// If `pointwise`, four multiply the halves of a beat with each other, and four multiply those
// products by scale / R. The results are the high half of `out`, and exact for scale = R^2.
module products
  import ntt_pkg::*;
(
    input  logic     clk,
    input  logic     clear,
    input  logic     pointwise,
    input  modulus_t modulus,
    input  word_t    scale,
    input  logic     in_valid,
    input  beat_t    in,
    output logic     out_valid,
    output beat_t    out
);
  for (genvar j = 0; j < 4; j++) begin : g_lane
    word_t low, high;
    word_multiplier first (.clk, .modulus, .x(in[j]), .w(pointwise ? in[j+4] : scale), .y(low));
    word_multiplier second (.clk, .modulus, .x(pointwise ? low : in[j+4]), .w(scale), .y(high));
    assign out[j] = low;
    assign out[j+4] = high;
  end

  logic once, twice;
  delay #(1, WORD_LATENCY) first_line (.clk, .clear, .in(in_valid), .out(once));
  delay #(1, WORD_LATENCY) second_line (.clk, .clear, .in(once), .out(twice));
  assign out_valid = pointwise ? twice : once;
endmodule
