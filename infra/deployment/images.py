"""Deletes the images of earlier deployments, which ECR would keep and bill for good.

A lifecycle rule cannot do this. It does not know which image is in use, and a function fails once its own is gone.
"""

import re

from postil.storage.aws.account import Account, translated

_KEPT = 3
_BATCH = 100
# SAM makes a repository of this form for each function. Any other may hold someone else's images.
_IMAGE = re.compile(r"[^/]+/(?P<repository>[a-z0-9]+/[a-z]+function[0-9a-f]{8}repo)@(?P<digest>sha256:\w+)")


def delete_old_images(stack: str, account: Account) -> None:
    with translated("AWS"):
        for resource in account.cloudformation.describe_stack_resources(StackName=stack)["StackResources"]:
            if resource["ResourceType"] != "AWS::Lambda::Function":
                continue
            code = account.client("lambda").get_function(FunctionName=resource["PhysicalResourceId"])["Code"]
            if image := _IMAGE.fullmatch(code.get("ResolvedImageUri", "")):
                _trim(image["repository"], image["digest"], account)


def _trim(repository: str, in_use: str, account: Account) -> None:
    ecr = account.client("ecr")
    pages = ecr.get_paginator("describe_images").paginate(repositoryName=repository)
    images = sorted(pages.search("imageDetails"), key=lambda image: image["imagePushedAt"])
    old = [{"imageDigest": image["imageDigest"]} for image in images[:-_KEPT] if image["imageDigest"] != in_use]
    for start in range(0, len(old), _BATCH):
        ecr.batch_delete_image(repositoryName=repository, imageIds=old[start : start + _BATCH])
