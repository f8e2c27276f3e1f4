"""check FILE ROOT.pem prints pyHanko's verdict on each document timestamp, and strict does so with revocation data
required from the file's own store. signatures FILE ROOT.pem prints its verdict on each signature.
sign FILE KEY CERT [X1 Y1 X2 Y2] signs in place, visibly if a box is given.
archive FILE KEY CERT URL ROOT.pem signs with a timestamp, validation data and a document timestamp."""
import sys

from asn1crypto import pem, x509
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign import fields, signers, timestamps
from pyhanko.sign.validation import DocumentSecurityStore, validate_pdf_signature, validate_pdf_timestamp
from pyhanko_certvalidator import ValidationContext


def certificate(name):
    with open(name, "rb") as source:
        return x509.Certificate.load(pem.unarmor(source.read())[2])


def show(status):
    print(status.intact and status.valid, status.trusted, status.coverage.name, status.modification_level.name)


verb, path, *rest = sys.argv[1:]
with open(path, "r+b") as file:
    if verb == "sign":
        box = fields.SigFieldSpec("Expert", box=tuple(map(int, rest[2:]))) if rest[2:] else None
        about = signers.PdfSignatureMetadata(field_name="Expert")
        signer = signers.SimpleSigner.load(*rest[:2])
        signers.sign_pdf(IncrementalPdfFileWriter(file), about, signer, new_field_spec=box, in_place=True)
    elif verb == "archive":
        store = DocumentSecurityStore.read_dss(PdfFileReader(file))
        context = store.as_validation_context({"trust_roots": [certificate(rest[1]), certificate(rest[3])]})
        about = signers.PdfSignatureMetadata(
            field_name="Expert", subfilter=fields.SigSeedSubFilter.PADES, validation_context=context,
            embed_validation_info=True, use_pades_lta=True)
        signer, authority = signers.SimpleSigner.load(*rest[:2]), timestamps.HTTPTimeStamper(rest[2])
        signers.sign_pdf(IncrementalPdfFileWriter(file), about, signer, timestamper=authority, in_place=True)
    else:
        reader, roots = PdfFileReader(file, strict=True), [certificate(rest[0])]
        if verb == "signatures":
            for signature in reader.embedded_regular_signatures:
                show(validate_pdf_signature(signature, ValidationContext(trust_roots=roots, allow_fetching=False)))
            sys.exit()
        for stamp in reader.embedded_timestamp_signatures:
            context = ValidationContext(trust_roots=roots, allow_fetching=False)
            if verb == "strict":
                store = DocumentSecurityStore.read_dss(reader)
                context = store.as_validation_context({"trust_roots": roots, "revocation_mode": "require"})
            show(validate_pdf_timestamp(stamp, context))
