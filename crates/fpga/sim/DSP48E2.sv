// A model of AMD's DSP slice, for the modes that `multiply_add` uses. Any other setting stops the
// build or the simulation.
module DSP48E2 #(
    parameter int AREG = 1, ACASCREG = 1, BREG = 1, BCASCREG = 1, CREG = 1, DREG = 1, ADREG = 1,
    parameter int MREG = 1, PREG = 1,
    parameter int OPMODEREG = 1, ALUMODEREG = 1, INMODEREG = 1, CARRYINREG = 1, CARRYINSELREG = 1
) (
    input  logic        CLK,
    input  logic [29:0] A,
    input  logic [17:0] B,
    input  logic [47:0] C, PCIN,
    input  logic [26:0] D,
    input  logic [ 8:0] OPMODE,
    input  logic [ 3:0] ALUMODE,
    input  logic [ 4:0] INMODE,
    input  logic        CARRYIN,
    input  logic [ 2:0] CARRYINSEL,
    input  logic        CEA2, CEB2, CEC, CEM, CEP, RSTA, RSTB, RSTC, RSTM, RSTP,
    output logic [47:0] P, PCOUT
);
  if (AREG != 1 || ACASCREG != 1 || BREG > 1 || BCASCREG != BREG || MREG != 1 || PREG != 1
      || DREG + ADREG + OPMODEREG + ALUMODEREG + INMODEREG + CARRYINREG + CARRYINSELREG != 0)
  begin : g_unknown
    $error("these registers are not modelled");
  end

  logic signed [26:0] held_a;
  logic signed [17:0] held_b;
  logic [47:0] held_c, product, cascade;
  logic unused;
  assign unused = ^{A[29:27], D};
  assign cascade = OPMODE[6:4] == 3'b001 ? PCIN
                 : OPMODE[6:4] == 3'b101 ? {{17{PCIN[47]}}, PCIN[47:17]} : '0;
  assign PCOUT = P;

  always_ff @(posedge CLK) begin
    held_a <= A[26:0];
    held_b <= B;
    held_c <= C;
    product <= 48'(held_a) * 48'(BREG == 1 ? held_b : $signed(B));
    P <= product + (CREG == 1 ? held_c : C) + cascade;
    if (!(OPMODE inside {9'b11_000_0101, 9'b11_001_0101, 9'b11_101_0101})
        || {ALUMODE, INMODE, CARRYIN, CARRYINSEL, RSTA, RSTB, RSTC, RSTM, RSTP} != '0
        || {CEA2, CEB2, CEC, CEM, CEP} != '1)
      $fatal(1, "this mode is not modelled");
  end
endmodule
