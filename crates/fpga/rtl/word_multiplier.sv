// y = x w / 2^69 mod q in 25 DSP slices and WORD_LATENCY cycles, for x < 2^62 and w < q.
//
// It takes the four 17-bit limbs of x from the lowest. Before it adds the next product, it divides
// the sum by 2^17: the high bits shift down, and the low 17 are multiplied by 2^-17 mod q. The last
// limb has 11 bits, so the sum ends below (2^16 + 2^11 + 3) q in size.
module word_multiplier
  import ntt_pkg::*;
(
    input  logic     clk,
    input  modulus_t modulus,
    input  word_t    x,
    input  word_t    w,
    output word_t    y
);
  logic [67:0] limbs;
  assign limbs = 68'(x);

  for (genvar i = 0; i < 4; i++) begin : g_limb
    localparam int START = i == 0 ? 0 : 2 * i - 1;
    logic [16:0] limb;
    word_t factor;
    delay #(17, START) limb_line (.clk, .clear(1'b0), .in(limbs[17*i+:17]), .out(limb));
    if (i == 0) begin : g_first
      assign factor = w;
    end else begin : g_later
      delay #(62, i == 1 ? 1 : 2) factor_line (
          .clk, .clear(1'b0), .in(g_limb[i-1].factor), .out(factor)
      );
    end

    // Column j has the weight 2^(26j).
    for (genvar j = 0; j < 3; j++) begin : g_column
      logic [47:0] sum, cascade;
      logic unused;
      if (i == 0) begin : g_first
        multiply_add product (
            .clk, .a(column_of(factor, j, 1'b0)), .b(18'(limb)), .c(48'd0), .cascade_in(48'd0),
            .p(sum), .cascade_out(cascade)
        );
      end else begin : g_later
        logic [47:0] shifted_in, partial, unused_partial;
        if (j == 2) begin : g_top
          assign shifted_in = '0;
        end else begin : g_lower
          assign shifted_in = 48'({g_limb[i-1].g_column[j+1].sum[16:0], 9'd0});
        end
        multiply_add #(.CASCADE_SHIFT(17)) product (
            .clk, .a(column_of(factor, j, 1'b0)), .b(18'(limb)), .c(shifted_in),
            .cascade_in(g_limb[i-1].g_column[j].cascade), .p(unused_partial), .cascade_out(partial)
        );
        multiply_add #(.CASCADE_SHIFT(0), .B_REGISTERS(0)) fold (
            .clk, .a(column_of(modulus.fold, j, 1'b1)),
            .b(18'(g_limb[i-1].g_column[0].sum[16:0])), .c(i == 3 ? bias(j) : 48'd0),
            .cascade_in(partial), .p(sum), .cascade_out(cascade)
        );
      end
      assign unused = ^{sum, cascade};
    end
  end

  montgomery reduction (
      .clk, .q(modulus.q), .minus_inverse(modulus.minus_inverse), .y,
      .low(g_limb[3].g_column[0].sum[44:0]),
      .middle(g_limb[3].g_column[1].sum[44:0]),
      .high(g_limb[3].g_column[2].sum[28:0])
  );
endmodule
