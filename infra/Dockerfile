# One image for the api, extract, ocr, embed and index functions. Its context is the project's root.
ARG BASE=python:3.12-slim-bookworm
FROM ${BASE}

# The languages of scans, such as eng+rus. PP-OCR's models come in a wheel, and Tesseract reads what they cannot.
ARG OCR_LANGUAGES=eng
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends tesseract-ocr \
       $(echo "+${OCR_LANGUAGES}" | tr _ - | sed 's/+/ tesseract-ocr-/g') \
    && rm -rf /var/lib/apt/lists/*

ENV PATH=/opt/venv/bin:$PATH HF_HOME=/opt/models HF_HUB_DISABLE_TELEMETRY=1 ORT_DISABLE_TELEMETRY=1 PIP_NO_CACHE_DIR=1
WORKDIR /var/task

# Extras beside `aws`, such as heic or models,vision. The last two need torch, whose default build brings CUDA: name
# an index of CPU builds in TORCH_INDEX.
ARG EXTRAS=
ARG TORCH_INDEX=
COPY pyproject.toml constraints.txt /src/
# The dependencies go in a layer of their own, so that a change of the code or the README does not upload them again.
RUN python3 -m venv /opt/venv && mkdir -p /src/layers/core/postil \
    && touch /src/layers/core/postil/__init__.py /src/README.md /src/LICENSE \
    && if [ -n "${TORCH_INDEX}" ]; then pip install --quiet --index-url "${TORCH_INDEX}" torch; fi \
    && pip install --quiet --constraint /src/constraints.txt "/src[aws${EXTRAS:+,${EXTRAS}}]" \
    && pip uninstall --quiet --yes postil

ARG MODEL=
COPY README.md LICENSE /src/
COPY layers/core/postil /src/layers/core/postil
COPY functions /var/task/functions
ENV POSTIL_MODEL=${MODEL} POSTIL_OCR_LANGUAGES=${OCR_LANGUAGES}
# Lambda's disk is read-only, so whatever is not compiled or downloaded now never will be. Both built-in models
# are fetched, so that a workspace can switch without a deployment.
RUN pip install --quiet --no-deps /src && rm -r /src \
    && for model in "" multilingual "${MODEL}"; do \
       POSTIL_MODEL=$model python -c "from postil.application.upkeep.doctor import fetch_model; fetch_model()" || exit; done \
    && python -m compileall -q /var/task "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')/" -x 'test|lib2to3' \
    && chmod -R a+rX /opt/models /var/task

ENV HF_HUB_OFFLINE=1 HOME=/tmp OPENBLAS_NUM_THREADS=1 LANCEDB_LOG=error
USER 1000:1000
ENTRYPOINT ["/opt/venv/bin/python", "-m", "awslambdaric"]
CMD ["functions.api.handler.handler"]
