"""The formats that are not read: how each begins, and what to open in its place."""

import re

from explorer.data.source import Source

_CSV = "Save the table or the matrix as CSV, and open that."
_FROM_R = "In R, save the table or the matrix with write.csv(as.matrix(x), ...), and open that."
_FASTA = "Save the sequences as FASTA, or their distances as a matrix, and open that."
_GENOTYPES = "Compute distances from it, for example with plink --genome, and open those."
_READS = "Open what was made from the reads: a table of counts, allele profiles or FASTA sequences."

# The first that fits names the format, so special ones stand before general ones.
UNREAD = (
    ("VCF", rb"##fileformat=VCF|(##.*\n)*+#CHROM\sPOS\sID\sREF\s", _GENOTYPES),
    ("BCF", rb"BCF[\x02\x04]", _GENOTYPES),
    ("PLINK .bed", rb"\x6c\x1b[\x00\x01]", _GENOTYPES),
    ("PLINK .ped", rb"(\S+[ \t]+){4}[012][ \t]+-?[\d.]+(?=.*[ACGT])([ \t][ACGT0]){6,}+\r?\n",
     _GENOTYPES),
    ("SAM", rb"@(HD\tVN|SQ\tSN|RG\tID|PG\tID):|\S+\t\d+\t\S+\t\d+\t\d+\t(\d+[MIDNSHP=X])+\t\S+\t\d",
     _READS),
    ("BAM", rb"BAM\x01", _READS),
    ("CRAM", rb"CRAM[\x01-\x04]", _READS),
    ("FASTQ", rb"@.*\n[A-Za-z.]+\r?\n\+", _READS),
    ("GFF or GTF",
     rb"##gff-version|(#.*\n)*+([^\t\n]+\t){3}\d+\t\d+\t\S+\t[-+.]\t[012.]\t\w+[= ]",
     _FASTA),
    ("GenBank", rb"LOCUS {2,}\S.* (bp|aa)\b", _FASTA),
    ("EMBL or UniProt", rb"ID {3}\S.* (BP|AA)\.", _FASTA),
    ("R .rds", rb"[XB]\n\0\0\0[\x02\x03]", _FROM_R),
    ("R .RData", rb"RD[XAB][23]\n", _FROM_R),
    ("SPSS", rb"\$FL[23]", _CSV),
    ("Stata", rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0", _CSV),
    ("SAS", rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", _CSV),
    ("Parquet", rb"PAR1[\0-\x08\x15]", _CSV),
    ("Feather or Arrow", rb"ARROW1\0|FEA1\0", _CSV),
    ("SQLite", rb"SQLite format 3\0", _CSV),
    ("AnnData (h5ad)", rb"\x89HDF(?s:.*?)(anndata|obsm\0)",
     "Save adata.to_df() as CSV, and open that."),
    ("HDF5", rb"\x89HDF", _CSV),
    ("Python pickle", rb"\x80[\x02-\x05]", f"Opening one could run any code. {_CSV}"),
    ("PDF", rb"%PDF-", _CSV),
    ("Word", rb"PK\x03\x04(?s:.*?)word/document\.xml|\{\\rtf", _CSV),
    ("HTML", rb"(<\?xml.*?>\s*)?(?i:<!doctype html|<html|<table[ >])",
     f"It may be a web page that was saved in place of the file. {_CSV}"),
    ("XML", rb"<\?xml|<\w+ xmlns", _CSV),
    ("JSON", rb"(\[\s*)?\{\s*\"[^\"]*\"\s*:|\[\s*\[\s*(\"|-?[\d.]+\s*,)", _CSV),
)  # fmt: skip


def begins_with(pattern: bytes, source: Source) -> bool:
    """Whether the file starts so, after any byte-order mark and blank space."""
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*+(?:" + pattern + rb")", source.head))
