// The read channels of one AXI4 master. It asks only for what its ring has room for, so it is always
// ready for data. The ring's 512 beats hide a latency of some 400 cycles.
module port_reader
  import ntt_pkg::*;
(
    input  logic         clk,
    input  logic         clear,
    input  walk_t        walk,
    input  logic [ 63:0] data,
    input  logic [ 63:0] operand,
    output logic         available,
    input  logic         take,       // LEAD cycles ahead of `out`.
    output pair_t        out,
    output logic         failed,
    output logic         arvalid,
    input  logic         arready,
    output logic [ 63:0] araddr,
    input  logic         rvalid,
    input  logic [127:0] rdata,
    input  logic [  1:0] rresp
);
  localparam int LOG_RING = 9;
  localparam int LOG_GROUP = LOG_BURST + 1;

  // Counts of beats, with one bit more than the ring's addresses.
  logic [LOG_RING:LOG_BURST] requested;
  logic [LOG_RING:0] received, taken;
  logic [LOG_RING:LOG_GROUP] groups_held;
  logic has_address, unused_done, unused;

  burst_walker walker (
      .clk, .clear, .walk, .data, .operand,
      .valid(has_address), .address(araddr), .next(arvalid && arready), .done(unused_done)
  );
  assign groups_held = requested[LOG_RING:LOG_GROUP] - taken[LOG_RING:LOG_GROUP];
  assign arvalid = has_address && !groups_held[LOG_RING];
  assign available = received[LOG_RING:LOG_GROUP] != taken[LOG_RING:LOG_GROUP];

  always_ff @(posedge clk) begin
    if (clear) begin
      {requested, received, taken, failed} <= '0;
    end else begin
      if (arvalid && arready) requested <= requested + 1'b1;
      if (rvalid) received <= received + 1'b1;
      if (take) taken <= taken + 1'b1;
      if (rvalid && rresp[1]) failed <= 1'b1;
    end
  end

  ram #($bits(pair_t), LOG_RING) ring (
      .clk, .write(rvalid), .write_address(received[LOG_RING-1:0]),
      .write_data({rdata[125:64], rdata[61:0]}),
      .read(1'b1), .read_data(out),
      .read_address({
        taken[LOG_RING-1:LOG_GROUP],
        place_in_group(taken[LOG_BURST:0], walk.by_halves || walk.by_operands)
      })
  );
  assign unused = ^{rdata[127:126], rdata[63:62], rresp[0]};
endmodule
