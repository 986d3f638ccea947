//! What a plan will give and take.

use cyclotome_networks::Plan;

use crate::describe::{Report, bytes, count};
use crate::failure::Result;

pub fn print(plan: &Plan) -> Result<()> {
    let (schema, agreement, cost, mut report) =
        (plan.schema(), plan.agreement(), plan.cost(), Report::default());
    let (degrees, inputs) = (plan.degrees(), count(agreement.inputs, "calibration input"));
    report.row("shapes", format_args!("{:?} to {:?}", schema.input_shape(), schema.output_shape()));
    let highest =
        degrees.iter().max().map_or(String::new(), |it| format!(", of degree up to {it}"));
    report.row("polynomials", format_args!("{}{highest}", degrees.len()));
    report.row("bootstraps", plan.bootstrap_count());
    let security = schema.params().security().map_or(0, |it| it.bits());
    report.row(
        "parameters",
        format_args!("CKKS at n = {}, with {security}-bit security", schema.params().degree()),
    );
    if schema.output_shape().iter().product::<usize>() > 1 {
        report
            .row("same class", format_args!("{} of {inputs}, by simulation", agreement.same_class));
    }
    let [typical, largest, share] =
        [agreement.typical_error, agreement.largest_error, 100.0 * agreement.worst_share]
            .map(rounded);
    report.row("error", format_args!("{typical} typically, and {largest} at most"));
    report.row("worst output", format_args!("typically off by {share}% of its spread"));
    report.row("group", count(schema.group_len(), "input"));
    report.row("keys", bytes(schema.key_bytes()));
    report.row(
        "query",
        format_args!(
            "{} for a group, and {} back",
            bytes(schema.query_bytes()),
            bytes(schema.reply_bytes())
        ),
    );
    report.row(
        "server's memory",
        format_args!(
            "{} for keys, {} for weights",
            bytes(cost.key_memory),
            bytes(cost.weight_memory)
        ),
    );
    let [gpu, cpu] = [cost.gpu_seconds, cost.cpu_seconds].map(rounded);
    report
        .row("time", format_args!("about {gpu} s for a group on an H100, or {cpu} s on one core, and the weights' encoding"));
    report.print()
}

/// To two digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.1e}").parse().unwrap_or(value)
}
