"""Formats that are not read, each with a way out. Some would pass for an edge list."""

from bigcomm.errors import InputError
from bigcomm.io.files import ending
from bigcomm.io.locations import File
from bigcomm.io.options import ReadOptions

_TEXT = {
    ".graph .metis": ("METIS, whose lines list each node's neighbours", "write one edge a line"),
    ".adjlist": ("an adjacency list", "pass the graph of networkx.read_adjlist"),
    ".sif": (
        "SIF, whose lines are a source, a kind of link and targets",
        "pass columns=(0, 2) if each line has one target",
    ),
    ".col .clq .dimacs .gr": ("DIMACS", "keep only the lines of edges, and pass columns=(1, 2)"),
}
_OTHER = {
    ".gexf": ("GEXF", "pass the graph of networkx.read_gexf, or export GraphML"),
    ".dot .gv": ("Graphviz", "pass the graph of networkx.nx_pydot.read_dot"),
    ".xlsx .xlsm .xls .ods": (
        "a spreadsheet",
        "save it as CSV, or pass the frame of pandas.read_excel",
    ),
    ".zip .tar .tgz .7z .rar": ("an archive", "unpack it, and pass the file or the folder"),
    ".avro": ("Avro", "pass the frame of polars.read_avro, or export Parquet"),
    ".npy": ("a NumPy array", "pass the array of numpy.load"),
    ".mat": ("a MATLAB file", "pass the matrix that scipy.io.loadmat finds in it"),
}


def refuse_foreign(file: File, options: ReadOptions) -> None:
    """Refuse by the ending. With `columns=` the caller vouches that a text file is an edge list."""
    for endings, (form, remedy) in (_OTHER if options.columns else _TEXT | _OTHER).items():
        if ending(file) in endings.split():
            plain = "; if it is a plain edge list, pass columns=(0, 1)" if endings in _TEXT else ""
            raise InputError(f"{file} is {form}, which bigcomm does not read; {remedy}{plain}")
