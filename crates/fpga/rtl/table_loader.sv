// Hands the n / 4 beats of a table to the layers. Beat i belongs to node i of the transform's tree,
// whose root is node 1. `src/table.rs` says what a beat holds.
module table_loader
  import ntt_pkg::*;
(
    input  logic       clk,
    input  logic       clear,
    input  logic [3:0] first_layer,
    input  logic       in_valid,
    input  beat_t      in,
    output twiddles_t  twiddles,
    output logic       done
);
  logic arrives, is_node;
  logic [3:0] depth;
  logic [LOG_BEATS-1:0] index, last_index;
  delay #(1, LEAD) valid_line (.clk, .clear, .in(in_valid), .out(arrives));

  always_ff @(posedge clk) begin
    twiddles <= {arrives && is_node, depth, index, in};
    if (clear) begin
      {is_node, index, last_index, done} <= '0;
      depth <= first_layer;
    end else if (arrives) begin
      is_node <= 1'b1;
      if (is_node && index == last_index) begin
        index <= '0;
        last_index <= {last_index[LOG_BEATS-2:0], 1'b1};
        depth <= depth + 1'b1;
        done <= depth == 4'(LOG_BEATS);
      end else if (is_node) begin
        index <= index + 1'b1;
      end
    end
  end
endmodule
