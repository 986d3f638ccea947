"""Compiles every C and C++ block of the Markdown pages. Its arguments go to the compiler.

A block is the body of a function with the parameters below. Static functions at its start go first.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
LANGUAGES = {
    "c": (
        ["cc", "-xc", "-std=c99"],
        '#include <stdio.h>\n#include "cyclotome.h"',
        """cyclotome_context *context, cyclotome_evaluator *evaluator, cyclotome_ciphertext *x,
        cyclotome_ciphertext *result, const uint8_t *bytes, size_t len, FILE *file""",
    ),
    "cpp": (
        ["c++", "-xc++", "-std=c++17"],
        '#include "seal_offload.h"',
        """cyclotome_device* device, const seal::util::NTTTables& tables, uint64_t* data, size_t n,
        const seal::SEALContext& context, const seal::RelinKeys& relin_keys,
        const seal::GaloisKeys& galois_keys, const seal::Ciphertext& x, const seal::Ciphertext& y,
        seal::Ciphertext& result""",
    ),
}
BLOCK = re.compile(r"^```(c|cpp|c\+\+)\n((?:static .*?^}\n+)*)(.*?)^```", re.MULTILINE | re.DOTALL)


def main() -> None:
    compiled = 0
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        text = page.read_text()
        for block in BLOCK.finditer(text):
            compiler, includes, parameters = LANGUAGES[block[1].replace("++", "pp")]
            lines = [text.count("\n", 0, block.start(group)) + 1 for group in (2, 3)]
            functions, body = (
                f'#line {line} "{page}"\n{code}'
                for line, code in zip(lines, block.group(2, 3), strict=True)
            )
            source = f"{includes}\n{functions}void block({parameters}) {{\n{body}}}\n"
            command = [*compiler, "-fsyntax-only", "-Wall", "-pedantic", "-Werror", *sys.argv[1:]]
            subprocess.run([*command, "-"], input=source, text=True, check=True)
            compiled += 1
    assert compiled, "no page has a block"
    print(f"{compiled} blocks compile")


if __name__ == "__main__":
    main()
