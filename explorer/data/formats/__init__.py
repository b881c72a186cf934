"""The file formats: one file each, and one line in `FORMATS`. Content tells them, not endings."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.formats import (
    aeon,
    alignments,
    archives,
    arff,
    biom,
    blast,
    condensed,
    fasta,
    matlab,
    newick,
    nexus,
    numpy_files,
    numpy_objects,
    orange,
    phylip,
    plink,
    spectra,
    unread,
)
from explorer.data.found import Reading
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables.table import Table


class Format(NamedTuple):
    """A format's name, a quick test of a file's beginning, and what it can be read as."""

    name: str
    recognises: Callable[[Source], bool]
    matrix: Callable[[Source, Progress], WrittenMatrix] | None = None
    objects: Callable[[Source, Progress], Reading] | None = None
    table: Callable[[Source, Progress], Table] | None = None
    """A table of objects, whose columns get their roles as those of any other table do."""
    instead: str = ""
    """For a format that is not read: a sentence on what to open in its place."""


def _is_array_of_objects(source: Source) -> bool:
    return numpy_objects.is_numpy(source) and numpy_objects.holds_no_matrix(source)


# The first that recognises a file reads it. A file that none recognises is a plain table.
FORMATS = (
    Format("NumPy objects", _is_array_of_objects, objects=numpy_objects.read_arrays),
    Format("NumPy .npy", numpy_files.is_npy, numpy_files.read_npy, numpy_objects.read_arrays),
    Format("NumPy .npz", numpy_files.is_npz, numpy_files.read_npz, numpy_objects.read_arrays),
    Format("BIOM", biom.is_biom, objects=biom.read_biom),
    Format("FASTA", fasta.is_fasta, objects=fasta.read_fasta),
    Format("PHYLIP alignment", alignments.is_phylip, objects=alignments.read_phylip),
    Format("Clustal alignment", alignments.is_clustal, objects=alignments.read_clustal),
    Format("Stockholm alignment", alignments.is_stockholm, objects=alignments.read_stockholm),
    Format("ARFF", arff.is_arff, objects=arff.read_arff),
    Format("MATLAB", matlab.is_matlab, matlab.read_matlab),
    *(
        Format(
            name, partial(unread.begins_with, start), objects=partial(spectra.read_spectra, name)
        )
        for name, (start, _) in spectra.SPECTRUM_FORMATS.items()
    ),
    *(
        Format(name, partial(unread.begins_with, pattern), instead=instead)
        for name, pattern, instead in unread.UNREAD
    ),
    Format("archive", archives.is_archive, objects=archives.read_archive),
    Format("aeon .ts", aeon.is_ts, objects=aeon.read_ts),
    Format("Newick", newick.is_newick, newick.read_newick),
    Format("PLINK .genome", plink.is_genome, plink.read_genome),
    Format("BLAST", blast.is_blast, blast.read_blast),
    Format("Orange .tab", orange.is_orange_table, table=orange.read_orange_table),
    Format("NEXUS", nexus.is_nexus, nexus.read_nexus),
    Format("MEGA", nexus.is_mega, nexus.read_mega),
    Format("Orange .dst", phylip.is_orange, phylip.read_orange),
    Format("Clustal", phylip.is_clustal, phylip.read_clustal),
    Format("PHYLIP", phylip.is_phylip, phylip.read_phylip),
    Format("condensed vector", condensed.recognises, condensed.read),
)


def format_of(source: Source) -> Format | None:
    """The file's format; None for a plain table. One that is not read is refused by its name."""
    found = next((format for format in FORMATS if format.recognises(source)), None)
    if found and found.instead:
        raise InputError(
            f"{source.name} is in the {found.name} format, which cannot be opened. {found.instead}"
        )
    return found
