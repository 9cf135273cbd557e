"""Options that several commands share."""

from typing import Annotated

from typer import Option

Store = Annotated[
    str | None, Option(metavar="PATH|URL", help="A folder, or s3://, az:// or gs://. Default: your data folder.")
]
Stack = Annotated[str | None, Option(metavar="NAME", help="Use this deployed stack, with your AWS credentials.")]
Workspace = Annotated[str | None, Option(metavar="NAME", help="The workspace in that store. Default: default.")]
Url = Annotated[str | None, Option("--url", metavar="URL", help="Use this server, with the key in POSTIL_KEY.")]
Collection = Annotated[str | None, Option(metavar="NAME", help="The collection.")]
Scope = Annotated[str | None, Option("--collection", metavar="NAME", help="Only this collection; '*' is all of them.")]
PathPattern = Annotated[
    str | None, Option("--path", metavar="GLOB", help="Only documents whose source or filename matches, as '*.pdf'.")
]
Documents = Annotated[list[str] | None, Option(metavar="ID", help="Only this document.")]
MetadataFilter = Annotated[
    list[str] | None,
    Option("--metadata", metavar="KEY=VALUE", help="Only documents with this value, or in a range: 'year>=2024'."),
]
Section = Annotated[str | None, Option(metavar="ID", help="Only this section, from `postil outline`.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
Include = Annotated[list[str] | None, Option(metavar="GLOB", help="In folders, also take these, such as '*.py'.")]
Exclude = Annotated[list[str] | None, Option(metavar="GLOB", help="In folders, leave these out.")]
