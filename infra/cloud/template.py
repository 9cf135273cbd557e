"""infra/template.yaml, with its references resolved for the loopback stack."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Final

import yaml

from infra.cloud.aws import ACCOUNT, REGION

PATH: Final = Path(__file__).parents[1] / "template.yaml"

Json = dict[str, Any]


class _Loader(yaml.SafeLoader):
    pass


def _intrinsic(loader: yaml.SafeLoader, name: str, node: yaml.Node) -> Json:
    if isinstance(node, yaml.SequenceNode):
        return {f"Fn::{name}": loader.construct_sequence(node, deep=True)}
    return {"Ref" if name == "Ref" else f"Fn::{name}": node.value.split(".") if name == "GetAtt" else node.value}


_Loader.add_multi_constructor("!", _intrinsic)


@dataclass(frozen=True)
class Function:
    name: str
    """Its folder under `functions/`."""
    handler: str
    timeout: int
    megabytes: int
    variables: dict[str, str]
    statements: list[Json]
    """What its role allows."""
    queues: dict[str, int]
    """The batch size, by the name of each queue that feeds it."""


class Template:
    def __init__(self, stack: str = "postil", endpoint_url: str = "", parameters: Json | None = None) -> None:
        self.source: Json = yaml.load(PATH.read_text(), _Loader)
        self.stack, self._endpoint_url = stack, endpoint_url
        self._values = {name: each["Default"] for name, each in self.source["Parameters"].items()} | (parameters or {})
        pseudo = {"StackName": stack, "AccountId": ACCOUNT, "Region": REGION, "Partition": "aws", "URLSuffix": "test"}
        self._values |= {f"AWS::{name}": value for name, value in pseudo.items()} | {"AWS::NoValue": None}

    def of_type(self, *kinds: str) -> dict[str, Json]:
        return {name: self.resolved(each) for name, each in self.source["Resources"].items() if each["Type"] in kinds}

    @cached_property
    def functions(self) -> dict[str, Function]:
        roles, policies = self.of_type("AWS::IAM::Role"), self.of_type("AWS::IAM::ManagedPolicy")
        shared = self.resolved(self.source["Globals"]["Function"])["Environment"]["Variables"]
        functions = {}
        for logical_id, resource in self.of_type("AWS::Serverless::Function").items():
            own, name = resource["Properties"], logical_id.removesuffix("Function").lower()
            role = roles[own["Role"]]["Properties"]
            documents = [*role["Policies"], *(policies[each]["Properties"] for each in role["ManagedPolicyArns"])]
            sources = [event["Properties"] for event in own["Events"].values() if event["Type"] == "SQS"]
            sources = [source for source in sources if source.get("Enabled", True)]
            functions[name] = Function(
                name,
                own["ImageConfig"]["Command"][0] if "ImageConfig" in own else f"functions.{name}.{own['Handler']}",
                own["Timeout"],
                own["MemorySize"],
                shared | own.get("Environment", {}).get("Variables", {}),
                [statement for document in documents for statement in document["PolicyDocument"]["Statement"]],
                {source["Queue"].rpartition(":")[2]: source["BatchSize"] for source in sources},
            )
        return functions

    def resolved(self, value: Any) -> Any:
        match value:
            case {"Ref": name}:
                return self._lookup(name)
            case {"Fn::GetAtt": [name, attribute]}:
                return self._lookup(f"{name}.{attribute}")
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda found: str(self._lookup(found[1])), text)
            case {"Fn::If": [condition, then, otherwise]}:
                return self.resolved(then if self.resolved(self.source["Conditions"][condition]) else otherwise)
            case {"Fn::Not": [operand]}:
                return not self.resolved(operand)
            case {"Fn::Equals": [one, other]}:
                return str(self.resolved(one)) == str(self.resolved(other))
            case dict():
                resolved = {key: self.resolved(each) for key, each in value.items()}
                return {key: each for key, each in resolved.items() if each is not None}
            case list():
                return [self.resolved(each) for each in value]
        return value

    def _lookup(self, reference: str) -> Any:
        """What does not exist on loopback, such as a role, goes by its logical id."""
        if reference in self._values:
            return self._values[reference]
        logical_id, _, attribute = reference.partition(".")
        resource = self.source["Resources"][logical_id]
        kind = resource["Type"].rpartition(":")[2]
        if kind not in ("Bucket", "Table", "Queue"):
            return logical_id
        name = self.resolved(resource["Properties"][f"{kind}Name"])
        if attribute == "Arn":
            scope = {"Bucket": "s3:::", "Table": f"dynamodb:{REGION}:{ACCOUNT}:table/"}
            return f"arn:aws:{scope.get(kind, f'sqs:{REGION}:{ACCOUNT}:')}{name}"
        return f"{self._endpoint_url}/{ACCOUNT}/{name}" if kind == "Queue" and not attribute else name
