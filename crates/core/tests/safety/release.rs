//! The sets that `choose` gave in the first release, as the changelog says to rebuild them.

use cyclotome_core::{Bfv, Bgv, Ckks, IntegerScheme, Intent, Params, Scheme, Security};

/// `fingerprint` is what that release printed for `intent`.
fn rebuilds<S: Scheme>(intent: Intent<S>, old: Params<S>, fingerprint: &str) {
    assert_eq!(old.fingerprint().to_string(), fingerprint);
    let new = intent.choose().unwrap();
    assert!(new.modulus_bits() <= Security::Bits128.recommended_modulus_bits(new.degree()));
}

fn exact<S: IntegerScheme>(degree: usize, bits: &[u32], plain_modulus: u64) -> Params<S> {
    let builder = Params::builder().degree(degree).prime_bits(bits.iter().copied());
    builder.plain_modulus(plain_modulus).build().unwrap()
}

fn approximate(degree: usize, bits: &[u32]) -> Params<Ckks> {
    Params::builder().degree(degree).prime_bits(bits.iter().copied()).build().unwrap()
}

#[test]
fn the_builder_gives_each_earlier_set_from_its_sizes() {
    let (bfv, bgv, ckks) = (Params::<Bfv>::intent, Params::<Bgv>::intent, Params::<Ckks>::intent);
    let readme = bfv().depth(1).with_rotations().largest_value(1000);
    assert_eq!(readme.choose().unwrap(), exact(4096, &[30; 3], 40961));
    rebuilds(readme, exact(4096, &[30; 3], 40961), "f6109ff3f8b218eb1dcea34dc60954d4");
    let intent = bfv().depth(3).largest_value(30_000).slots(5000);
    rebuilds(intent, exact(8192, &[41; 4], 65537), "5d5b86ebe612d34dd2f168b2b5c718df");
    let intent = bfv().depth(1).with_rotations().headroom(4).largest_value(1 << 18).slots(8192);
    rebuilds(intent, exact(8192, &[37; 3], 557057), "b4482afee71a89bcc03c296983131196");
    let intent = bfv().largest_value(30_000);
    rebuilds(intent, exact(2048, &[31], 61441), "0ce645e65a0e28b569bbcbab61b81303");
    let intent = bgv().depth(3).largest_value(30_000).slots(5000);
    rebuilds(intent, exact(8192, &[38; 5], 65537), "b570940778b0fd006857db8f89982ec9");
    let intent = bgv().depth(6).largest_value(500_000).security(Security::Bits192);
    rebuilds(intent, exact(32768, &[48; 8], 1179649), "738987d10258e75935f53973f9991e98");
    rebuilds(
        ckks().depth(2),
        approximate(8192, &[45, 35, 35, 50]),
        "42dfa0b3b85f37fb7d3ade1c47f37cd3",
    );
    let intent = ckks().depth(2).largest_value(100.0).precision(10);
    rebuilds(intent, approximate(8192, &[44, 34, 34, 50]), "60b7e4b97fafa59c1dc8822973a614e4");
    // 109 bits, which is above the recommended 106.
    let intent = ckks().depth(1).largest_value(100.0).precision(8);
    rebuilds(intent, approximate(4096, &[38, 28, 43]), "69995021a2642841d606cf1a2804b06f");
}

#[test]
fn chosen_sets_keep_to_the_guidelines() {
    let guidelines = [
        (Security::Bits128, [26, 53, 106, 214, 430, 868, 1747, 3523]),
        (Security::Bits192, [0, 36, 73, 147, 297, 597, 1199, 2411]),
        (Security::Bits256, [0, 27, 56, 114, 230, 462, 929, 1866]),
    ];
    for (security, limits) in guidelines {
        for headroom in (0..240).step_by(3).chain([700, 1500]) {
            let intent = Params::<Bfv>::intent().largest_value(10).headroom(headroom);
            let params = intent.security(security).choose().unwrap();
            assert!(params.modulus_bits() <= limits[params.degree().ilog2() as usize - 10]);
            assert!(params.security().unwrap().bits() >= security.bits());
        }
    }
    let seals = Params::<Bfv>::builder().degree(4096).plain_bits(17).build().unwrap();
    assert_eq!(Params::<Bfv>::from_bytes(&seals.to_bytes().unwrap()).unwrap().modulus_bits(), 109);
}
