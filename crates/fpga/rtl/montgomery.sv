// One step of Montgomery's reduction, in four DSP slices and six cycles: y = s / 2^18 mod q.
//
// s = low + 2^26 middle + 2^52 high, with |s| < 2^17 q. The multiple of q that clears its low bits
// is signed, so the quotient lies in (-q, q).
module montgomery
  import ntt_pkg::*;
(
    input  logic        clk,
    input  word_t       q,
    input  logic [17:0] minus_inverse,
    input  logic [44:0] low,            // From 2^43, so that it stays positive.
    input  logic [44:0] middle,         // Signed.
    input  logic [28:0] high,           // Signed.
    output word_t       y
);
  logic [47:0] multiple, sums[3], unused_cascades[4];
  logic [44:0] late_low, late_middle;
  logic [28:0] late_high;

  multiply_add #(.B_REGISTERS(0)) clearing (
      .clk, .a(27'(minus_inverse)), .b(low[17:0]), .c(48'd0), .cascade_in(48'd0),
      .p(multiple), .cascade_out(unused_cascades[3])
  );
  delay #(45, 2) low_line (.clk, .clear(1'b0), .in(low), .out(late_low));
  delay #(45, 2) middle_line (.clk, .clear(1'b0), .in(middle), .out(late_middle));
  delay #(29, 2) high_line (.clk, .clear(1'b0), .in(high), .out(late_high));

  for (genvar j = 0; j < 3; j++) begin : g_column
    multiply_add #(.B_REGISTERS(0), .C_REGISTERS(1)) slice (
        .clk,
        .a(j == 0 ? 27'(q[25:0]) : j == 1 ? 27'(q[51:26]) : 27'(q[61:52])),
        .b(multiple[17:0]),
        .c(j == 0 ? 48'(late_low) : j == 1 ? {{3{late_middle[44]}}, late_middle} : 48'(late_high)),
        .cascade_in(48'd0), .p(sums[j]), .cascade_out(unused_cascades[j])
    );
  end

  // The low column is positive and below 2^46, so it joins the high one without an adder.
  logic [62:0] quotient;
  always_ff @(posedge clk) begin
    quotient[7:0] <= sums[0][25:18];
    quotient[62:8] <= {sums[2][28:0], 6'd0, sums[0][45:26]} + {{7{sums[1][47]}}, sums[1]};
    y <= quotient[61:0] + (quotient[62] ? q : '0);
  end

  logic unused;
  assign unused = ^multiple[47:18];
endmodule
