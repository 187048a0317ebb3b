<?xml version="1.0" encoding="UTF-8"?>
<executable>
  <category>Hauberk</category>
  <title>Hauberk Threshold</title>
  <description>Makes a mask of a range of values, or of the patient in a scan.</description>
  <license>Apache-2.0</license>
  <contributor>The Hauberk project</contributor>
  <parameters>
    <label>Threshold</label>
    <description>What goes into the mask.</description>
    <image type="scalar">
      <name>scan</name>
      <index>0</index>
      <label>Volume</label>
      <description>The scan.</description>
      <channel>input</channel>
    </image>
    <image type="label" reference="scan">
      <name>mask</name>
      <index>1</index>
      <label>Mask</label>
      <description>A label map or segmentation.</description>
      <channel>output</channel>
    </image>
    <string-enumeration>
      <name>keep</name>
      <longflag>keep</longflag>
      <label>Keep</label>
      <description>Values from Lower up, from Lower to Upper, or up to Upper, with the ends included. body is the patient in a CT or an MR, without the table.</description>
      <default>above</default>
      <element>above</element>
      <element>between</element>
      <element>below</element>
      <element>body</element>
    </string-enumeration>
    <double>
      <name>lower</name>
      <longflag>lower</longflag>
      <label>Lower</label>
      <description>The least value kept, for above and between.</description>
      <default>300</default>
    </double>
    <double>
      <name>upper</name>
      <longflag>upper</longflag>
      <label>Upper</label>
      <description>The greatest value kept, for between and below.</description>
      <default>3000</default>
    </double>
    <integer>
      <name>label</name>
      <longflag>label</longflag>
      <label>Label</label>
      <description>The value of the mask. The rest is 0.</description>
      <default>1</default>
      <constraints><minimum>1</minimum><maximum>255</maximum><step>1</step></constraints>
    </integer>
    <boolean>
      <name>fill_holes</name>
      <longflag>fill_holes</longflag>
      <label>Fill holes</label>
      <description>Fill closed cavities.</description>
      <default>false</default>
    </boolean>
  </parameters>
  <parameters>
    <label>For printing</label>
    <description>What is done to the mask.</description>
    <boolean>
      <name>within_body</name>
      <longflag>within_body</longflag>
      <label>Within the body</label>
      <description>Leave out the table, and all else but the patient.</description>
      <default>false</default>
    </boolean>
    <image type="label">
      <name>within</name>
      <longflag>within</longflag>
      <label>Within</label>
      <description>Leave out all that lies in no segment of this.</description>
      <channel>input</channel>
    </image>
    <double>
      <name>close</name>
      <longflag>close</longflag>
      <label>Close gaps (mm)</label>
      <description>Bridge gaps and holes up to this wide.</description>
      <default>0</default>
    </double>
    <double>
      <name>min_size</name>
      <longflag>min_size</longflag>
      <label>Least piece (mL)</label>
      <description>Drop connected pieces that are smaller.</description>
      <default>0</default>
    </double>
    <double>
      <name>thicken</name>
      <longflag>thicken</longflag>
      <label>Least wall (mm)</label>
      <description>Make thinner walls and rods this thick.</description>
      <default>0</default>
    </double>
  </parameters>
  <parameters>
    <label>Results</label>
    <description>The size of the mask.</description>
    <integer>
      <name>voxels</name>
      <label>Voxels</label>
      <description>In the mask.</description>
      <channel>output</channel>
      <default>0</default>
    </integer>
    <double>
      <name>mask_ml</name>
      <label>Volume (mL)</label>
      <description>Of the mask.</description>
      <channel>output</channel>
      <default>0</default>
    </double>
    <string>
      <name>warnings</name>
      <label>Warnings</label>
      <description>Why the result may not be what was meant.</description>
      <channel>output</channel>
    </string>
  </parameters>
  <parameters advanced="true">
    <label>Computing</label>
    <description>Where the work runs.</description>
    <string-enumeration>
      <name>device</name>
      <longflag>device</longflag>
      <label>Device</label>
      <description>auto picks the faster. cuda fails without a usable card.</description>
      <default>auto</default>
      <element>auto</element>
      <element>cpu</element>
      <element>cuda</element>
    </string-enumeration>
    <integer>
      <name>threads</name>
      <longflag>threads</longflag>
      <label>Threads</label>
      <description>0 for one for each processor.</description>
      <default>0</default>
      <constraints><minimum>0</minimum><maximum>256</maximum><step>1</step></constraints>
    </integer>
    <string hidden="true">
      <name>parents</name>
      <longflag>parents</longflag>
      <label>Parent transforms</label>
      <description>Set by the extension: JSON, from a parameter's name to the 16 numbers that take its node to the world's RAS.</description>
      <default>unknown</default>
    </string>
  </parameters>
</executable>
