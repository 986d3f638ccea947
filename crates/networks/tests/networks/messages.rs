//! What a reply shows, and messages that are not the expected ones.

use std::thread;

use cyclotome::{Ciphertext, Context, Device};
use cyclotome_networks::{Client, Compiler, QueryId, Server};

use crate::graph::Graph;
use crate::{Parties, assert_fails, largest_difference, noise};

const ENVELOPE: usize = 76;

fn parties() -> (Parties, QueryId, Vec<u8>) {
    let parties =
        Parties::new(&Graph::perceptron(&[6, 8, 3], "Relu").model(), &noise(6 * 50, 1), 256);
    let mut query = Vec::new();
    let id = parties.client.encrypt(&noise(6 * 2, 1), &mut query).unwrap();
    (parties, id, query)
}

#[test]
fn a_reply_has_only_the_outputs_and_a_fresh_flood() {
    let (parties, _, query) = parties();
    let context = Context::new(parties.plan.schema().params(), &Device::cpu()).unwrap();
    let replies = [(); 2].map(|()| {
        Ciphertext::from_bytes(&context, &parties.reply_to(&query).unwrap()[ENVELOPE..]).unwrap()
    });
    let [a, b] = replies.each_ref().map(|it| it.to_words().unwrap());
    assert!(a.iter().zip(b).all(|(&a, b)| a != b));
    assert_eq!(replies[0].estimated_precision(1.0), None);

    let slots = context
        .key_holder(&parties.secret)
        .unwrap()
        .decrypt(&replies[0])
        .unwrap()
        .decode_unchecked()
        .unwrap();
    let is_output = |at: usize| at / 16 < 3 && at % 16 < 2;
    let rest = Vec::from_iter(
        slots
            .iter()
            .enumerate()
            .flat_map(|(at, it)| [it.im].into_iter().chain((!is_output(at)).then_some(it.re))),
    );
    let deviation = (rest.iter().map(|it| it * it).sum::<f64>() / rest.len() as f64).sqrt();
    assert!((0.7..1.3).contains(&(deviation * 16384.0)), "{deviation}");
}

#[test]
fn a_message_is_bound_to_its_query_its_key_and_its_schema() {
    let ((ours, id, query), (theirs, their_id, their_query)) = (parties(), parties());
    let reply = ours.reply_to(&query).unwrap();
    assert_eq!(QueryId::of_query(ours.plan.schema(), &query[..]).unwrap(), id);
    assert_fails(ours.client.decrypt(their_id, &reply[..]), "answers another query");
    assert_fails(theirs.client.decrypt(id, &reply[..]), "another secret key");
    assert_fails(ours.reply_to(&their_query), "another secret key");
    assert_fails(
        ours.reply_to(&[&query[..ENVELOPE], &their_query[ENVELOPE..]].concat()),
        "another secret key",
    );
    assert_fails(ours.client.decrypt(id, &query[..]), "expected a reply, and found a query");
    assert_fails(
        ours.server.read_keys(&b"{\"format\": 1}"[..]),
        "expected keys, and found something else",
    );
    assert_fails(
        ours.client.decrypt(id, &[&reply[..ENVELOPE], &query[ENVELOPE..]].concat()[..]),
        "",
    );

    let model = Graph::perceptron(&[6, 8, 4], "Relu").model();
    let other = Parties::new(&model, &noise(6 * 50, 1), 256);
    assert_fails(other.reply_to(&query), "another schema");
    assert_fails(other.server.evaluate(&ours.keys, &query[..], Vec::new()), "another schema");
    assert_fails(Server::new(&model, &ours.plan, &Device::cpu()), "compiled from another model");
    let wider = Compiler::new().insecure_degree(512).compile(&model, &noise(6 * 50, 1)).unwrap();
    assert_fails(Client::new(wider.schema(), &ours.secret, &Device::cpu()), "parameters");
}

#[test]
fn a_damaged_or_short_message_is_refused() {
    let (parties, id, query) = parties();
    let (reply, mut keys) = (parties.reply_to(&query).unwrap(), Vec::new());
    parties.client.write_keys(&mut keys).unwrap();
    type Accepts<'a> = &'a dyn Fn(&[u8]) -> bool;
    let readers: [(_, Accepts<'_>); 3] = [
        (keys, &|it| parties.server.read_keys(it).is_ok()),
        (query, &|it| parties.reply_to(it).is_ok()),
        (reply, &|it| parties.client.decrypt(id, it).is_ok()),
    ];
    for (mut message, accepts) in readers {
        assert!(accepts(&message));
        for at in (0..200).chain((1..16).map(|it| message.len() * it / 16)).collect::<Vec<_>>() {
            message[at] ^= 4;
            assert!(!accepts(&message) && !accepts(&message[..at]), "{at}");
            message[at] ^= 4;
        }
    }
}

#[test]
fn threads_and_clients_share_one_server() {
    let (model, inputs) = (Graph::perceptron(&[6, 8, 3], "Tanh").model(), noise(6 * 50, 1));
    let first = Parties::new(&model, &inputs, 256);
    let ask = |inputs: &[f32]| {
        let (client, mut keys, mut query, mut reply) =
            (Parties::under(&model, first.plan.clone()).client, Vec::new(), Vec::new(), Vec::new());
        client.write_keys(&mut keys).unwrap();
        let id = client.encrypt(inputs, &mut query).unwrap();
        first
            .server
            .evaluate(&first.server.read_keys(&keys[..]).unwrap(), &query[..], &mut reply)
            .unwrap();
        let found = Vec::from_iter(
            client.decrypt(id, &reply[..]).unwrap().into_iter().flat_map(Option::unwrap),
        );
        assert!(largest_difference(&found, &model.run(inputs).unwrap()) < 0.02);
    };
    thread::scope(|scope| inputs.chunks(6 * 13).for_each(|it| drop(scope.spawn(move || ask(it)))));
}
