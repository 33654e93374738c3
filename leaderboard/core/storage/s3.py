"""File storage in an S3 bucket."""

import os
import threading
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from django.conf import settings
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            # By default a store that does not answer holds a request for five minutes.
            client_config=Config(
                connect_timeout=3,
                read_timeout=15,
                retries={"mode": "standard", "total_max_attempts": 2},
                # In the mode "auto", which a variable can choose, boto3 asks the metadata service.
                defaults_mode="standard",
                # Many stores other than Amazon's refuse the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
            transfer_config=TransferConfig(
                use_threads=False,
                num_download_attempts=2,
                # A killed upload in several parts would leave them where no listing shows them.
                multipart_threshold=5 * 2**30,
            ),
            # A larger download goes to a temporary file.
            max_memory_size=settings.FILE_UPLOAD_MAX_MEMORY_SIZE,
            **options,
        )
        os.register_at_fork(after_in_child=self._forget_connections)

    def _forget_connections(self) -> None:
        """Keep a forked worker from sharing its parent's open socket."""
        self._connections = threading.local()
        self._bucket = None
