// A queue of half beats, each of which stays for at least 2^LOG_DEPTH cycles. `push` and `pop` run
// LEAD cycles ahead of `in` and `out`. A full queue may be pushed in the cycle in which it is popped.
module half_queue
  import ntt_pkg::*;
#(
    parameter int LOG_DEPTH = 0
) (
    input  logic  clk,
    input  logic  clear,
    input  logic  push,
    input  half_t in,
    input  logic  pop,
    output half_t out
);
  logic write;
  delay #(1, LEAD) push_line (.clk, .clear, .in(push), .out(write));

  if (LOG_DEPTH == 0) begin : g_register
    logic unused;
    assign unused = pop;
    always_ff @(posedge clk) if (write) out <= in;
  end else begin : g_memory
    logic [LOG_DEPTH-1:0] head, tail;
    always_ff @(posedge clk) begin
      tail <= clear ? '0 : tail + LOG_DEPTH'(write);
      head <= clear ? '0 : head + LOG_DEPTH'(pop);
    end

    if (LOG_DEPTH == 1) begin : g_two
      // A read that started with `pop` would come before the write.
      logic late_head;
      logic [$bits(half_t)-1:0] halves[2];
      delay #(1, LEAD) head_line (.clk, .clear, .in(head), .out(late_head));
      always_ff @(posedge clk) if (write) halves[tail] <= in;
      assign out = halves[late_head];
    end else begin : g_more
      ram #($bits(half_t), LOG_DEPTH) halves (
          .clk, .write, .write_address(tail), .write_data(in),
          .read(1'b1), .read_address(head), .read_data(out)
      );
    end
  end
endmodule
