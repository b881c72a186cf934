"""Files and folders of spectra, as instruments and libraries write them."""

import base64
import io
import shutil
import tarfile
import zipfile
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

from explorer import InputError, load
from explorer.data.formats.spectra import spectra_in

MASSES = np.arange(100.0, 130)
HEIGHTS = np.round(np.random.default_rng(0).uniform(1, 99, (3, 30)), 1)
CALIBRATION = {"ML1": 5.4e6, "ML2": 417.5, "ML3": -0.0156, "DELAY": 19462, "DW": 2}


def lines(heights, form="{} {}"):
    return "".join(form.format(*point) + "\n" for point in zip(MASSES, heights, strict=True))


def mzml(rows, levels=(1, 1, 1)):
    def term(number, name, value=""):
        return f'<cvParam cvRef="MS" accession="MS:{number}" name="{name}" value="{value}"/>'

    def array(values, *what):
        text = base64.b64encode(zlib.compress(values.astype("<f8").tobytes())).decode()
        form = term(1000523, "64-bit float") + term(1000574, "zlib compression")
        return f"<binaryDataArray>{form}{term(*what)}<binary>{text}</binary></binaryDataArray>"

    spectra = "".join(
        f'<spectrum id="s{at}" index="{at}">{term(1000511, "ms level", levels[at])}'
        f"<binaryDataArrayList>{array(MASSES, 1000514, 'm/z array')}"
        f"{array(row, 1000515, 'intensity array')}</binaryDataArrayList></spectrum>"
        for at, row in enumerate(rows)
    )
    return (
        '<?xml version="1.0"?>\n<mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1.0">'
        f"<run><spectrumList>{spectra}</spectrumList></run></mzML>"
    )


def mzxml(rows):
    packed = (np.column_stack([MASSES, row]).astype(">f8").tobytes() for row in rows)
    scans = "".join(
        f'<scan num="{at}" msLevel="1"><peaks precision="64" byteOrder="network" '
        f'compressionType="none">{base64.b64encode(peaks).decode()}</peaks></scan>'
        for at, peaks in enumerate(packed)
    )
    return f'<?xml version="1.0"?>\n<mzXML><msRun>{scans}</msRun></mzXML>'


def mgf(rows):
    entry = "BEGIN IONS\nTITLE=s{}\nPEPMASS=300.1\nCHARGE=1+\n{}END IONS\n\n"
    return "".join(entry.format(at, lines(row)) for at, row in enumerate(rows))


def msp(rows, form="{} {}"):
    entry = "Name: s{}\nFormula: H2O\nNum Peaks: 30\n{}\n"
    return "".join(entry.format(at, lines(row, form)) for at, row in enumerate(rows))


def jcamp(rows):
    entry = "##TITLE=s{}\n##XUNITS=M/Z\n##NPOINTS=30\n##PEAK TABLE=(XY..XY)\n{}##END=\n"
    return "".join(entry.format(at, lines(row, "{},{}")) for at, row in enumerate(rows))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", newline="")
    return path


def write_flex(folder, species=("coli", "aureus")):
    rng = np.random.default_rng(0)
    for place in (f"{s}/0_A{spot}/{n}/1SLin" for s in species for spot in "12" for n in "12"):
        settings = CALIBRATION | {"TD": 200, "BYTORDA": 0}
        text = "".join(f"##${key}= {value} \r\n" for key, value in settings.items())
        write(folder / place / "acqu", f"##TITLE= XMASS Parameter file\r\n{text}##END=")
        rng.integers(0, 9999, 200).astype("<i4").tofile(folder / place / "fid")
    return folder


@pytest.mark.parametrize("format", [mzml, mzxml, mgf, msp, jcamp])
def test_each_format_gives_the_same_spectra_from_a_file_a_folder_and_new_cases(tmp_path, format):
    from explorer.data.new_cases.reading import read_new_cases

    whole = write(tmp_path / "all", "\ufeff" + format(HEIGHTS).replace("\n", "\r\n"))
    files = [write(tmp_path / f"each/{at}.x", format(HEIGHTS[[at]])) for at in range(3)]
    for data in (load(whole), load(tmp_path / "each")):
        assert (data.content, data.objects.axis) == ("spectra", "m/z")
        assert_allclose(data.objects.items, [np.column_stack([MASSES, row]) for row in HEIGHTS])
    for source, rows in ((whole, [0, 1, 2]), (files[1], [1])):
        new = read_new_cases(source, data, np.arange(3), None)
        assert_allclose(new.rows, data.matrix()[rows], atol=1e-6)


@pytest.mark.parametrize("format", [mzml, mzxml, mgf, msp, jcamp])
def test_a_file_that_is_cut_off_is_refused(tmp_path, format):
    with pytest.raises(InputError, match="cut off"):
        load(write(tmp_path / "cut", format(HEIGHTS)[:-100]))


def test_fragments_are_not_compared_with_whole_molecules(tmp_path):
    data = load(write(tmp_path / "run.mzML", mzml(HEIGHTS, (2, 1, 1))))
    assert data.names == ("s1", "s2") and "MS level 1" in data.notes[0]


@pytest.mark.parametrize("form", ['{}\t{}\t"b2-18/0.1 12/12 1.7"', "{} {}; ", "({} {})", "{}:{}"])
def test_the_dialects_of_msp_agree(tmp_path, form):
    text = msp(HEIGHTS, form)
    text = text if '"' in form else text.replace(f"\n{form[0] * (form[0] == '(')}11", " 11")
    assert_allclose(spectra_in(write(tmp_path / "a", text))[2].points[:, 1], HEIGHTS[2])


def test_the_repeated_titles_of_a_library_are_its_classes(tmp_path):
    data = load(write(tmp_path / "library.msp", msp(HEIGHTS) + msp(HEIGHTS + 1)))
    assert data.labels == ("s0", "s1", "s2") * 2 and data.names[::3] == ("s0 (1)", "s0 (2)")


@pytest.mark.parametrize(
    "table",
    [
        "8 11 11 11 22 $$ a remark\n4 23 24 24 -5",
        "8+11+11+11+22\n4+23+24+24-5",
        "8 1.1E+1 11 11 2.2E+01\n4 23 24 24 -5",
        "8A1UB2\n4B3B4Te",
        "8A1%TJ1\n5B2JT%k9\n1e",
    ],
)
def test_every_packing_of_jcamp_gives_the_same_curve(tmp_path, table):
    head = "##TITLE=a\n##XUNITS=1/CM\n##YFACTOR=0.5\n##FIRSTX=8\n##LASTX=1\n##NPOINTS=8\n"
    [spectrum] = spectra_in(write(tmp_path / "a", f"{head}##XYDATA=(X++(Y..Y))\n{table}\n##END="))
    assert spectrum.axis == "cm-1"
    assert spectrum.points.T.tolist() == [[*range(1, 9)], [-2.5, 12, 12, 11.5, 11, 5.5, 5.5, 5.5]]


def test_transmittance_becomes_absorbance(tmp_path):
    text = (
        "##TITLE=a\n##XUNITS=MICROMETERS\n##YUNITS=TRANSMITTANCE\n##XYPOINTS=(XY..XY)\n5,1 10,0.1"
    )
    assert_allclose(spectra_in(write(tmp_path / "a", text))[0].points, [[1000, 1], [2000, 0]])


@pytest.mark.parametrize(
    ("above", "form", "below", "axis"),
    [
        ("# by hand, twice; once\n# more\nmass;intensity\n", "{};{}", "", "m/z"),
        ("intensity,mz\n", "{1},{0}", "", "m/z"),
        ("", "{1}\t{0}", "", ""),
        ("#Wavenumber\t#Intensity\n", "{}\t{}", "", "cm-1"),
        ("XUNITS\tNANOMETERS\nPixels: 30, of 2048\nXYDATA\n", "{}\t{}", "\nOperator\tme\n", "nm"),
        ("m/z,time,Intens.,SN\n", "{0},7,{1},3", "", "m/z"),
    ],
)
def test_columns_of_text_are_found_among_remarks(tmp_path, above, form, below, axis):
    from explorer.data.new_cases.reading import read_new_cases

    for at, row in enumerate(HEIGHTS):
        body = lines(row, form).replace(".", "," if ";" in form else ".")
        file = write(tmp_path / f"{at}.txt", above + body + below)
    data = load(tmp_path)
    assert data.objects.axis == axis
    assert_allclose(data.objects.items[2], np.column_stack([MASSES, HEIGHTS[2]]))
    assert_allclose(read_new_cases(file, data, np.arange(3), None).rows, data.matrix()[2:])


def test_a_mistyped_line_does_not_end_a_spectrum(tmp_path):
    for at, row in enumerate(HEIGHTS):
        write(tmp_path / f"{at}.txt", lines(row).replace("127.0", "12x.0" if at == 1 else "127.0"))
    with pytest.raises(InputError, match=r"1\.txt cannot be read"):
        load(tmp_path)


def test_spectra_on_different_axes_are_refused(tmp_path):
    write(tmp_path / "a.csv", "mz,y\n" + lines(HEIGHTS[0], "{},{}"))
    write(tmp_path / "b.csv", "nm,y\n" + lines(HEIGHTS[1], "{},{}"))
    with pytest.raises(InputError, match='"a" is measured in m/z, but "b" in nm'):
        load(tmp_path)


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_a_bruker_folder_opens_with_species_and_spots(tmp_path, packing):
    path = write_flex(tmp_path / "outer/plate")
    data = load(shutil.make_archive(tmp_path / "a", packing, path.parent) if packing else path)
    assert data.names[:3] == ("aureus/0_A1/1", "aureus/0_A1/2", "aureus/0_A2/1")
    assert data.labels == ("aureus",) * 4 + ("coli",) * 4 and len(set(data.groups)) == 4
    masses, (ml1, ml2, ml3, delay, dwell) = data.objects.items[0][:, 0], CALIBRATION.values()
    assert_allclose(
        ml3 * masses + np.sqrt(1e12 * masses / ml1) + ml2, delay + dwell * np.arange(200)
    )


def test_spots_stay_replicates_under_a_sample_sheet(tmp_path):
    plain = load(write_flex(tmp_path / "plate"))
    sheet = "id,class\n" + "".join(f"{name},{name[0]}\n" for name in plain.names)
    assert load(tmp_path / "plate", write(tmp_path / "a.csv", sheet)).groups == plain.groups


def test_a_short_bruker_signal_is_refused_by_its_name(tmp_path):
    (write_flex(tmp_path) / "coli/0_A2/1/1SLin/fid").write_bytes(bytes(40))
    with pytest.raises(InputError, match="coli/0_A2/1/1SLin/fid is cut off"):
        load(tmp_path)


def test_an_archive_writes_nothing_outside_its_folder(tmp_path):
    outside = tmp_path / "outside.txt"
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../" * 20 + outside.as_posix(), "1")
    with tarfile.open(tmp_path / "a.tar", "w") as tape:
        tape.addfile(tarfile.TarInfo(outside.as_posix()), io.BytesIO())
    for name in ("a.zip", "a.tar"):
        with pytest.raises(InputError, match="outside its folder"):
            load(tmp_path / name)
    assert not outside.exists()
