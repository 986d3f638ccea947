// The write channels of one AXI4 master. A burst starts once all its beats are in the ring, and
// neither its address nor its data wait for the other.
//
// The ring is `crowded` from half full. The other 512 beats take what the datapath still gives
// after a pause, and a group that is partly sent.
module port_writer
  import ntt_pkg::*;
(
    input  logic         clk,
    input  logic         clear,
    input  walk_t        walk,
    input  logic [ 63:0] data,
    input  logic         in_valid,
    input  pair_t        in,
    output logic         crowded,
    output logic         done,      // Every burst has its response.
    output logic         failed,
    output logic         awvalid,
    input  logic         awready,
    output logic [ 63:0] awaddr,
    output logic         wvalid,
    input  logic         wready,
    output logic [127:0] wdata,
    output logic         wlast,
    input  logic         bvalid,
    input  logic [  1:0] bresp
);
  localparam int LOG_RING = 10;
  localparam int LOG_GROUP = LOG_BURST + 1;

  // Counts of beats, with one bit more than the ring's addresses.
  logic [LOG_RING:0] stored, fetched, held, unaddressed;
  logic [LOG_RING:LOG_BURST] addressed;
  logic [5:0] unanswered;  // At most 32 bursts.
  logic stores, has_address, has_walked, moves, fetches, was_fetched, was_last, unused;
  pair_t pair;

  delay #(1, LEAD) valid_line (.clk, .clear, .in(in_valid), .out(stores));
  burst_walker walker (
      .clk, .clear, .walk, .data, .operand(data),
      .valid(has_address), .address(awaddr), .next(awvalid && awready), .done(has_walked)
  );
  assign awvalid = has_address && !unanswered[5]
                && addressed[LOG_RING:LOG_GROUP] != stored[LOG_RING:LOG_GROUP];
  assign moves = !wvalid || wready;
  assign fetches = moves && fetched[LOG_RING:LOG_GROUP] != stored[LOG_RING:LOG_GROUP];
  assign held = stored - fetched;
  // Data may run ahead of addresses, but not so far that this count wraps.
  assign unaddressed = stored - {addressed, LOG_BURST'(0)};
  assign wdata = {2'b0, pair[1], 2'b0, pair[0]};

  always_ff @(posedge clk) begin
    if (clear) begin
      {stored, fetched, addressed, unanswered, was_fetched, wvalid, crowded, done, failed} <= '0;
    end else begin
      if (stores) stored <= stored + 1'b1;
      if (fetches) fetched <= fetched + 1'b1;
      if (moves) {wvalid, was_fetched} <= {was_fetched, fetches};
      if (awvalid && awready) addressed <= addressed + 1'b1;
      unanswered <= unanswered + 6'(awvalid && awready) - 6'(bvalid);
      crowded <= |{held[LOG_RING-:2], unaddressed[LOG_RING-:2]};
      done <= has_walked && unanswered == '0;
      if (bvalid && bresp[1]) failed <= 1'b1;
    end
    if (moves) {wlast, was_last} <= {was_last, &fetched[LOG_BURST-1:0]};
  end

  ram #($bits(pair_t), LOG_RING) ring (
      .clk, .write(stores), .write_data(in),
      .write_address({
        stored[LOG_RING-1:LOG_GROUP], place_in_group(stored[LOG_BURST:0], walk.by_halves)
      }),
      .read(moves), .read_address(fetched[LOG_RING-1:0]), .read_data(pair)
  );
  assign unused = ^{held[LOG_RING-2:0], unaddressed[LOG_RING-2:0], bresp[0]};
endmodule
