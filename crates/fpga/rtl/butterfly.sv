// A butterfly for both directions, with one multiplier and one pair of adders.
//
//   forward (Cooley-Tukey):     (u, v) -> (u + v w, u - v w)
//   inverse (Gentleman-Sande):  (u, v) -> (u + v, (v - u) w), with `w` two cycles after `in`
//
// Either takes two cycles more than the multiplier. Each direction has its own inputs and outputs,
// so the multiplexers here also turn the pipeline around.
module butterfly
  import ntt_pkg::*;
#(
    parameter int TWIDDLE_WORDS = 4  // 4 for a `limb_multiplier`, and 1 for a `word_multiplier`.
) (
    input  logic                      clk,
    input  logic                      inverse,
    input  modulus_t                  modulus,
    input  word_t [TWIDDLE_WORDS-1:0] w,
    input  word_t                     forward_u,
    input  word_t                     forward_v,
    input  word_t                     inverse_u,
    input  word_t                     inverse_v,
    output word_t                     sum,         // Forward results.
    output word_t                     difference,
    output word_t                     waited,      // Inverse results.
    output word_t                     product
);
  word_t x;
  assign x = inverse ? difference : forward_v;
  if (TWIDDLE_WORDS == 4) begin : g_limbs
    logic unused;
    assign unused = ^modulus.fold;
    limb_multiplier multiplier (
        .clk, .q(modulus.q), .minus_inverse(modulus.minus_inverse), .x, .w, .y(product)
    );
  end else begin : g_word
    word_multiplier multiplier (.clk, .modulus, .x, .w, .y(product));
  end
  delay #(62, TWIDDLE_WORDS == 4 ? LIMB_LATENCY : WORD_LATENCY) beside_multiplier (
      .clk, .clear(1'b0), .in(inverse ? sum : forward_u), .out(waited)
  );

  word_t a, b;
  logic [62:0] raw_sum, raw_difference, sum_less_q;
  assign a = inverse ? inverse_v : waited;
  assign b = inverse ? inverse_u : product;
  assign sum_less_q = raw_sum - 63'(modulus.q);  // In [-q, q).
  always_ff @(posedge clk) begin
    raw_sum <= 63'(a) + 63'(b);
    raw_difference <= 63'(a) - 63'(b);
    sum <= sum_less_q[62] ? raw_sum[61:0] : sum_less_q[61:0];
    difference <= raw_difference[61:0] + (raw_difference[62] ? modulus.q : '0);
  end
endmodule
