// A delay commutator that takes gaps in its input. A to D are runs of 2^LOG_DISTANCE half beats:
//
//   low half    A B   ->   A C
//   high half   C D   ->   B D
//
// (A, B) leaves as B arrives. (C, D) then drains by itself, so the last row needs nothing to push
// it out. During `pause` it drains only to make room: at most one beat leaves for each that enters.
module commutator
  import ntt_pkg::*;
#(
    parameter int LOG_DISTANCE = 0
) (
    input  logic  clk,
    input  logic  clear,
    input  logic  pause,
    input  logic  in_valid,
    input  beat_t in,
    output logic  out_valid,
    output beat_t out
);
  logic [LOG_DISTANCE:0] entered, left;
  logic in_second_run, draining, leaves;
  assign in_second_run = entered[LOG_DISTANCE];
  assign draining = left[LOG_DISTANCE];
  assign leaves = in_valid ? in_second_run || draining : draining && !pause;

  logic was_valid;
  always_ff @(posedge clk) begin
    entered <= clear ? '0 : entered + (LOG_DISTANCE + 1)'(in_valid);
    left <= clear ? '0 : left + (LOG_DISTANCE + 1)'(leaves);
    was_valid <= !clear && in_valid;
    out_valid <= !clear && leaves;
  end

  logic crosses;
  half_t late_high, early_low, out_low, out_high;
  delay #(1, LEAD) cross_line (.clk, .clear(1'b0), .in(in_second_run), .out(crosses));
  half_queue #(LOG_DISTANCE) high_queue (
      .clk, .clear, .push(in_valid), .in(in[7:4]), .pop(leaves), .out(late_high)
  );
  always_ff @(posedge clk) begin
    early_low <= crosses ? late_high : in[3:0];
    out_high <= crosses ? in[3:0] : late_high;
  end
  half_queue #(LOG_DISTANCE) low_queue (
      .clk, .clear, .push(was_valid), .in(early_low), .pop(out_valid), .out(out_low)
  );
  assign out = {out_high, out_low};
endmodule
