// y = x w mod q in 16 DSP slices and LIMB_LATENCY cycles, for a constant w that is stored four times.
//
// Word i of `w` is w 2^(16i + 18) mod q, in (-q/2, q/2), and comes i cycles after `x`. It multiplies
// limb i of x. As x < 2^62, the products add up to less than 3.25 2^15 q.
module limb_multiplier
  import ntt_pkg::*;
(
    input  logic        clk,
    input  word_t       q,
    input  logic [17:0] minus_inverse,
    input  word_t       x,
    input  half_t       w,
    output word_t       y
);
  logic [63:0] limbs;
  assign limbs = 64'(x);

  for (genvar i = 0; i < 4; i++) begin : g_limb
    logic [15:0] limb;
    delay #(16, i) limb_line (.clk, .clear(1'b0), .in(limbs[16*i+:16]), .out(limb));

    // Column j has the weight 2^(26j).
    for (genvar j = 0; j < 3; j++) begin : g_column
      logic [47:0] above, sum, cascade;
      logic unused;
      if (i == 0) begin : g_first
        assign above = '0;
      end else begin : g_later
        assign above = g_limb[i-1].g_column[j].cascade;
      end
      multiply_add #(.CASCADE_SHIFT(i == 0 ? -1 : 0)) slice (
          .clk, .a(column_of(w[i], j, 1'b1)), .b(18'(limb)), .c(i == 3 ? bias(j) : 48'd0),
          .cascade_in(above), .p(sum), .cascade_out(cascade)
      );
      assign unused = ^{sum, cascade};
    end
  end

  montgomery reduction (
      .clk, .q, .minus_inverse, .y,
      .low(g_limb[3].g_column[0].sum[44:0]),
      .middle(g_limb[3].g_column[1].sum[44:0]),
      .high(g_limb[3].g_column[2].sum[28:0])
  );
endmodule
