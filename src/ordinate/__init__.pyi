from . import datasets as datasets
from . import pairs as pairs
from .data.crosstab import Crosstab as Crosstab
from .data.named import Named as Named
from .messages import OrdinateWarning as OrdinateWarning
from .methods.ca import CA as CA
from .methods.cca import CCA as CCA
from .methods.dapca import DAPCA as DAPCA
from .methods.dca import DCA as DCA
from .methods.describing import describe as describe
from .methods.famd import FAMD as FAMD
from .methods.mca import MCA as MCA
from .methods.mfa import MFA as MFA
from .methods.pca import PCA as PCA
from .methods.rda import RDA as RDA
from .methods.segments import Segments as Segments
from .methods.supervised_pca import SupervisedPCA as SupervisedPCA
from .methods.supervised_pca_cv import SupervisedPCACV as SupervisedPCACV
from .ordination.points import Points as Points
from .reading.read_table import read_table as read_table
from .resample.outside import associate as associate
from .resample.trust import bootstrap as bootstrap
from .resample.trust import permutation_test as permutation_test
from .saving.model_file import load as load
from .saving.model_file import save as save
from .saving.report import report as report

__version__: str
