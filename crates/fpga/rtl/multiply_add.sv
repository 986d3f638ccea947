// One DSP slice: p = a * b + c + (cascade_in >>> CASCADE_SHIFT).
//
// `p` follows `a` by three cycles, `b` by 2 + B_REGISTERS, `c` by 1 + C_REGISTERS and `cascade_in`
// by one. The slice is instantiated, since Yosys would leave an inferred adder in the fabric.
module multiply_add #(
    parameter int CASCADE_SHIFT = -1,  // 0 or 17, or -1 for no cascade.
    parameter int B_REGISTERS = 1,
    parameter int C_REGISTERS = 0
) (
    input  logic        clk,
    input  logic [26:0] a,           // All are signed.
    input  logic [17:0] b,
    input  logic [47:0] c,
    input  logic [47:0] cascade_in,  // Only another slice's `cascade_out`.
    output logic [47:0] p,
    output logic [47:0] cascade_out
);
  // The adder's inputs: W is C, Z is the cascade, and X and Y together are the product.
  localparam logic [2:0] Z = CASCADE_SHIFT == 17 ? 3'b101 : CASCADE_SHIFT == 0 ? 3'b001 : 3'b000;

  DSP48E2 #(
      .AREG(1), .ACASCREG(1), .BREG(B_REGISTERS), .BCASCREG(B_REGISTERS), .CREG(C_REGISTERS),
      .MREG(1), .PREG(1), .DREG(0), .ADREG(0),
      .OPMODEREG(0), .ALUMODEREG(0), .INMODEREG(0), .CARRYINREG(0), .CARRYINSELREG(0)
  ) slice (
      .CLK(clk), .A({{3{a[26]}}, a}), .B(b), .C(c), .D(27'd0), .PCIN(cascade_in),
      .P(p), .PCOUT(cascade_out),
      .OPMODE({2'b11, Z, 4'b0101}), .ALUMODE(4'd0), .INMODE(5'd0),
      .CARRYIN(1'b0), .CARRYINSEL(3'd0),
      .CEA2(1'b1), .CEB2(1'b1), .CEC(1'b1), .CEM(1'b1), .CEP(1'b1),
      .RSTA(1'b0), .RSTB(1'b0), .RSTC(1'b0), .RSTM(1'b0), .RSTP(1'b0)
  );
endmodule
