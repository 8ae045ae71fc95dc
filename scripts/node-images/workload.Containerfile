FROM scratch
COPY . /
USER 1234
