"""check FILE ROOT.pem prints pyHanko's verdict on each document timestamp; sign FILE KEY CERT signs in place."""
import sys

from asn1crypto import pem, x509
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import signers
from pyhanko.sign.validation import validate_pdf_timestamp
from pyhanko_certvalidator import ValidationContext

verb, path, *rest = sys.argv[1:]
with open(path, "r+b") as file:
    if verb == "sign":
        about = signers.PdfSignatureMetadata(field_name="Expert")
        signers.sign_pdf(IncrementalPdfFileWriter(file), about, signers.SimpleSigner.load(*rest), in_place=True)
    else:
        with open(rest[0], "rb") as root_file:
            root = x509.Certificate.load(pem.unarmor(root_file.read())[2])
        for stamp in PdfFileReader(file, strict=True).embedded_timestamp_signatures:
            context = ValidationContext(trust_roots=[root], allow_fetching=False)
            status = validate_pdf_timestamp(stamp, context)
            print(status.intact and status.valid, status.trusted, status.coverage.name, status.modification_level.name)
