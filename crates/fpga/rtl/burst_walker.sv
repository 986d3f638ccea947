// The addresses of a run's bursts on one port. Bases are multiples of a burst's 512 bytes, so no
// burst crosses 4 KB. `address` holds from `valid` until `next`.
module burst_walker
  import ntt_pkg::*;
(
    input  logic        clk,
    input  logic        clear,
    input  walk_t       walk,
    input  logic [63:0] data,
    input  logic [63:0] operand,
    output logic        valid,
    output logic [63:0] address,
    input  logic        next,
    output logic        done
);
  logic [31:0] rows_left, row, offset;
  logic [10:0] burst, second_half, column;
  logic [ 1:0] settled;  // The address takes two cycles.
  logic [63:LOG_BURST_BYTES] base;

  assign second_half = walk.last ^ (walk.last >> 1);
  assign column = walk.by_halves ? (burst >> 1) | (burst[0] ? second_half : '0)
                : walk.by_operands ? burst >> 1 : burst;
  assign base = walk.from_operand || (walk.by_operands && burst[0])
              ? operand[63:LOG_BURST_BYTES] : data[63:LOG_BURST_BYTES];
  assign valid = settled[1] && !done;

  always_ff @(posedge clk) begin
    offset  <= row + 32'(column);
    address <= {base + (64 - LOG_BURST_BYTES)'(offset), LOG_BURST_BYTES'(0)};
    settled <= clear || next ? '0 : {settled[0], 1'b1};
    done <= !clear && rows_left == '0;
    if (clear) begin
      rows_left <= walk.rows;
      row <= walk.offset;
      burst <= '0;
    end else if (next && burst == walk.last) begin
      rows_left <= rows_left - 1'b1;
      row <= row + walk.stride;
      burst <= '0;
    end else if (next) begin
      burst <= burst + 1'b1;
    end
  end

  logic unused;
  assign unused = ^{data[LOG_BURST_BYTES-1:0], operand[LOG_BURST_BYTES-1:0]};
endmodule
